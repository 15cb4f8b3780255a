#include "changes/reconcile.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "base/units.h"
#include "changes/file_clock.h"
#include "changes/files.h"
#include "changes/merge.h"
#include "changes/originals.h"
#include "changes/workspace.h"

#include <stdio.h>

/* Beside the copy: the host's contested files wait here during the replay. */
#define WAITING_NAME "contested"

/* A path at which the replay would undo an edit of the host's. */
struct contest {
    const char *path;
    const struct node *host;        /* NULL if the host has no file there */
    const struct staged_file *edit; /* NULL if it is not known what the run began with */
    bool merges;                    /* otherwise the host's version stands */
};

struct reconciler {
    struct arena arena;
    struct session *session;
    const struct view *view;
    struct ignorer *ignorer;
    struct merger merger;
    int waiting_fd;
    struct strings replayed;   /* all that the replay touches; sorted */
    struct strings candidates; /* the paths to consider */
    struct LIST(struct contest) contests;
    struct strings edited; /* by the host, in ways that the run's builds have not seen */
    struct strings landed; /* the run's files that the host has now, just as the run left them */
    bool host_built;       /* the view will have ignored files that the host wrote meanwhile */
    struct error *error;
};

static bool is_new(const struct reconciler *reconciler, const struct node *node)
{
    return node && staged_changed_since(&(struct stat){.st_ctim = timespec_of(node->host_changed)},
                                        reconciler->session->since_us);
}

static const struct node *kept_node(const struct reconciler *reconciler, enum session_tree which,
                                    const char *path)
{
    const struct tree *tree = reconciler->session->trees[which];
    return tree ? node_find(tree->top.children, path) : NULL;
}

/* Lists the host's new files, and with `all` the others too. Recurses as deep as the copy is. */
static void list_candidates(struct reconciler *reconciler, const struct node *node, bool all)
{
    const mode_t mode =
        node->withheld || node->shared || node->layered || node->unreadable ? 0 : node->stamp.mode;
    if (node->parent->parent && staged_name_is_git(node->name))
        return;
    for (size_t i = 0; S_ISDIR(mode) && i < node->count; i++)
        list_candidates(reconciler, &node->children[i], all);
    if (staged_mode(mode) && (all || is_new(reconciler, node)))
        list_add(&reconciler->arena, &reconciler->candidates,
                 node_relative_path(&reconciler->arena, node));
}

static bool is_in_replay(const struct reconciler *reconciler, const char *path)
{
    return paths_find_around(&reconciler->replayed, path) ||
           kept_node(reconciler, SESSION_IGNORED, path) ||
           (!reconciler->session->all_landed && kept_node(reconciler, SESSION_CHANGED, path));
}

/* Takes a path that git does not ignore. `host` may be NULL. */
static int consider_source(struct reconciler *reconciler, const char *path, const struct node *host)
{
    const struct session *session = reconciler->session;
    const struct staged_file *edit = staged_find(&session->edits, path);
    const bool is_kept = node_is_file(kept_node(reconciler, SESSION_CHANGED, path));
    const bool has_landed = session->all_landed || paths_contain(&session->landed, path);
    struct file_version now = {0};
    if (edit && host && staged_version(reconciler->view->fd, path, &now) < 0)
        return fail_system(reconciler->error, "cannot read %s", path);
    if (edit && file_version_equal(&now, &edit->after)) {
        if (is_kept && session->all_landed)
            list_add(&reconciler->arena, &reconciler->landed, path);
        return 0;
    }
    if (edit && !has_landed && file_version_equal(&now, &edit->before))
        return 0;
    /* Without an edit on record, only the time tells whether the run knew this version. */
    if (!edit && !is_new(reconciler, host) && (is_kept || !session->has_edits))
        return 0;
    if (host)
        list_add(&reconciler->arena, &reconciler->edited, path);
    if (is_in_replay(reconciler, path))
        list_add(&reconciler->arena, &reconciler->contests,
                 (struct contest){path, host, edit, !has_landed && (edit || is_kept)});
    return 0;
}

static int consider(struct reconciler *reconciler, const char *path)
{
    const struct node *host = node_find(reconciler->view->base->top.children, path);
    const bool is_replaced = kept_node(reconciler, SESSION_IGNORED, path);
    if (!node_is_file(host))
        return consider_source(reconciler, path, NULL);
    if (host->withheld || host->shared || (is_replaced && !is_new(reconciler, host)))
        return 0;
    const ptrdiff_t ignored =
        ignorer_ask(reconciler->ignorer, BEFORE, path, false, reconciler->error);
    if (ignored == 0)
        return consider_source(reconciler, path, host);
    reconciler->host_built |= !is_replaced && is_new(reconciler, host);
    return ignored < 0 ? -1 : 0;
}

static int find_contests(struct reconciler *reconciler)
{
    const struct session *session = reconciler->session;
    struct node *root = reconciler->view->base->top.children;
    list_add_all(&reconciler->arena, &reconciler->replayed, &session->change.paths);
    paths_sort_unique(&reconciler->replayed);
    list_candidates(reconciler, root, false);
    list_each (path, &reconciler->replayed) {
        const struct node *node = staged_git_length(*path) ? NULL : node_find(root, *path);
        if (node)
            list_candidates(reconciler, node, true);
    }
    list_each (edit, &session->edits)
        list_add(&reconciler->arena, &reconciler->candidates, edit->path);
    paths_sort_unique(&reconciler->candidates);
    list_each (path, &reconciler->candidates)
        if (consider(reconciler, *path) < 0)
            return -1;
    return 0;
}

static const char *waiting_name(struct reconciler *reconciler, const struct contest *contest)
{
    return arena_printf(&reconciler->arena, "%td", contest - reconciler->contests.items);
}

static int set_aside(struct reconciler *reconciler)
{
    const char *folder =
        path_join(&reconciler->arena, reconciler->view->place->folder, WAITING_NAME);
    if (!reconciler->contests.count)
        return 0;
    if ((reconciler->waiting_fd = folder_open_created(AT_FDCWD, folder)) < 0)
        return fail_system(reconciler->error, "cannot create %s", folder);
    list_each (contest, &reconciler->contests) {
        scoped(fd) int fd = staged_open_parent(reconciler->view->fd, contest->path, false);
        if (contest->host && renameat(fd, path_name(contest->path), reconciler->waiting_fd,
                                      waiting_name(reconciler, contest)) < 0)
            return fail_system(reconciler->error, "cannot move the staged %s", contest->path);
    }
    return 0;
}

static void note_conflict(struct reconciler *reconciler, const char *path)
{
    struct arena *arena = reconciler->view->uplink->arena;
    struct strings *conflicts = &reconciler->session->conflicts;
    if (!conflicts->count || !text_equal(conflicts->items[conflicts->count - 1], path))
        list_add(arena, conflicts, arena_text(arena, path));
}

/* Renames whatever the replay has put at `path`, or in the way to it. */
static int move_beside(struct reconciler *reconciler, const char *path)
{
    const int fd = reconciler->view->fd;
    const char *place = staged_first_step(&reconciler->arena, fd, path);
    const char *beside = arena_printf(&reconciler->arena, "%s" CONFLICT_SUFFIX, place);
    if (workspace_has(fd, place) <= 0)
        return 0;
    note_conflict(reconciler, place);
    scoped(fd) int parent_fd = staged_open_parent(fd, place, false);
    if (tree_remove(parent_fd, path_name(beside)) < 0)
        return -1;
    return workspace_move(fd, place, beside);
}

/* The run's own file at that path is dropped unless it is in `conflict`. */
static int put_back(struct reconciler *reconciler, const struct contest *contest, bool conflict)
{
    const int fd = reconciler->view->fd;
    const char *path = contest->path;
    struct stat status;
    if (staged_status(fd, path, &status) < 0)
        return -1;
    const bool has_file = staged_mode(status.st_mode);
    if (conflict)
        note_conflict(reconciler, path);
    if (has_file && !conflict && workspace_remove(fd, path, 0) < 0)
        return -1;
    if ((contest->host || (has_file && conflict)) && move_beside(reconciler, path) < 0)
        return -1;
    if (!contest->host)
        return 0;
    scoped(fd) int parent_fd = staged_open_parent(fd, path, true);
    return renameat(reconciler->waiting_fd, waiting_name(reconciler, contest), parent_fd,
                    path_name(path));
}

static int put_merged(struct reconciler *reconciler, const struct contest *contest,
                      const struct file_contents *merged)
{
    const int fd = reconciler->view->fd;
    const char *path = contest->path;
    const mode_t mode = contest->host->stamp.mode;
    struct arena *arena = reconciler->view->uplink->arena;
    list_add(arena, &reconciler->session->merged, arena_text(arena, path));
    if (workspace_remove(fd, path, 0) < 0 ||
        staged_write(fd, path, merged->version.mode, &merged->bytes) < 0)
        return -1;
    if (S_ISREG(mode) && staged_mode(mode) == merged->version.mode)
        return fchmodat(fd, path, mode & ACCESSPERMS, 0);
    return 0;
}

static int settle(struct reconciler *reconciler, const struct contest *contest)
{
    scoped(file_contents) struct file_contents base = {0};
    scoped(file_contents) struct file_contents host = {0};
    scoped(file_contents) struct file_contents own = {0};
    scoped(file_contents) struct file_contents merged = {0};
    enum merge_result result = MERGE_CLEAN;
    if (contest->merges) {
        if (staged_read(reconciler->view->fd, contest->path, &own.bytes, &own.version) < 0 ||
            (contest->host && staged_read(reconciler->waiting_fd, waiting_name(reconciler, contest),
                                          &host.bytes, &host.version) < 0))
            return fail_system(reconciler->error, "cannot read the staged %s", contest->path);
        if (contest->edit && (base.version = contest->edit->before).mode)
            originals_read(reconciler->session->earlier, &base.version.digest, &base.bytes);
        result = merge_file(&reconciler->merger, contest->edit ? &base : NULL, &host, &own, &merged,
                            reconciler->error);
    }
    if (result == MERGE_FAILED)
        return -1;
    if (result == MERGE_MARKED)
        note_conflict(reconciler, contest->path);
    int written;
    if (result == MERGE_IMPOSSIBLE || !contest->host || !merged.version.mode ||
        file_version_equal(&merged.version, &host.version))
        written = put_back(reconciler, contest, result == MERGE_IMPOSSIBLE);
    else
        written = put_merged(reconciler, contest, &merged);
    if (written < 0)
        return fail_system(reconciler->error, "cannot write the staged %s", contest->path);
    return 0;
}

/*
 * The file then counts as rewritten by the run, so its time is kept for the next round or run too.
 * Where the run has no right to write, or no patch could be made of the file, it must not count so.
 */
static void set_time(struct reconciler *reconciler, const char *path, struct timespec time)
{
    const struct view *view = reconciler->view;
    struct node *node = node_find(view->base->top.children, path);
    struct stamp before;
    if (stamp_read(view->fd, path, &before) < 0 ||
        utimensat(view->fd, path, (struct timespec[]){time, time}, AT_SYMLINK_NOFOLLOW) < 0)
        return;
    if (node && stamps_same_contents(&node->stamp, &before) &&
        (before.size > BASELINE_FILE_BYTES_MAX ||
         !stage_plan_allows(view->plan, view->stage,
                            path_join(&reconciler->arena, view->plan->workspace, path))))
        stamp_read(view->fd, path, &node->stamp);
}

/*
 * The run's objects were built without the host's edits, and the host's without the run's. So each
 * side's sources must be newer than the other's objects. Short of that, a source has the time that
 * the run gave it, and not that of its landing.
 */
static void set_times(struct reconciler *reconciler)
{
    const struct session *session = reconciler->session;
    const uint64_t now_us = file_clock_mark(file_clock_can_push(reconciler->view->fd));
    const struct timespec now = timespec_of((int64_t)now_us * 1000);
    list_each (path, &reconciler->edited) {
        struct stamp stamp;
        if (stamp_read(reconciler->view->fd, *path, &stamp) == 0 &&
            stamp.modified <= session->newest)
            set_time(reconciler, *path, now);
    }
    list_each (path, &reconciler->landed)
        set_time(reconciler, *path,
                 timespec_of(kept_node(reconciler, SESSION_CHANGED, *path)->stamp.modified));
    list_each (edit, &session->edits)
        if (reconciler->host_built && edit->after.mode)
            set_time(reconciler, edit->path, now);
}

static int reconcile(struct reconciler *reconciler)
{
    struct session *session = reconciler->session;
    if (find_contests(reconciler) < 0 || set_aside(reconciler) < 0 ||
        session_replay(session, reconciler->view, reconciler->error) < 0)
        return -1;
    list_each (contest, &reconciler->contests)
        if (settle(reconciler, contest) < 0)
            return -1;
    set_times(reconciler);
    return 0;
}

int reconcile_session(struct session *session, const struct view *view, struct ignorer *ignorer,
                      struct error *error)
{
    struct reconciler reconciler = {.session = session,
                                    .view = view,
                                    .ignorer = ignorer,
                                    .merger = {view->plan->scratch, NULL},
                                    .waiting_fd = -1,
                                    .error = error};
    const int result = reconcile(&reconciler);
    fd_release(&reconciler.waiting_fd);
    tree_remove(AT_FDCWD, path_join(&reconciler.arena, view->place->folder, WAITING_NAME));
    merger_release(&reconciler.merger);
    arena_release(&reconciler.arena);
    return result;
}
