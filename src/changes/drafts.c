#include "changes/drafts.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "changes/merge.h"
#include "changes/moves.h"
#include "changes/parallel.h"
#include "changes/workspace.h"
#include "git/worktree.h"

enum {
    TOKEN_BYTES = 6,
    SYNCED_SINGLY_MAX = 200, /* beyond that, syncing the file system is quicker */
};

#define fail_conflict(error, ...) fail(error, REASON_APPLY_CONFLICT, __VA_ARGS__)

struct planner {
    struct journal *journal;
    struct strings vacated; /* by the moves; sorted */
    struct strings moved;   /* both ends of every move; sorted */
};

/* Whether the change takes away all that is at or below `path`. */
static bool is_cleared(const struct planner *planner, const char *path)
{
    scoped(arena) struct arena arena = {0};
    const int root_fd = planner->journal->workspace_fd;
    const struct staged_file *file = staged_find(&planner->journal->files, path);
    struct strings names = {0};
    struct stat status;
    if (paths_find_around(&planner->vacated, path))
        return true;
    if (staged_status(root_fd, path, &status) < 0)
        return false;
    if (!S_ISDIR(status.st_mode))
        return !status.st_mode || (file && file->before.mode);
    if (staged_list(&arena, root_fd, path, &names) < 0)
        return false;
    list_each (name, &names)
        if (!is_cleared(planner, path_join(&arena, path, *name)))
            return false;
    return true;
}

static int check_way(const struct planner *planner, const char *path, struct error *error)
{
    scoped(arena) struct arena arena = {0};
    const char *first = staged_first_step(&arena, planner->journal->workspace_fd, path);
    if (is_cleared(planner, first))
        return 0;
    return fail_conflict(error, "%s on the host is in the way of the new file %s", first, path);
}

static int check_unchanged(struct journal *journal, const struct step *step, const void *unused)
{
    (void)unused;
    const struct staged_file *file = step->file;
    if (file->before.mode && !staged_matches(journal->workspace_fd, file->path, &file->before))
        return -1;
    return 0;
}

static int check(const struct planner *planner, struct error *error)
{
    const struct journal *journal = planner->journal;
    const struct step *changed = journal_each_step(journal, check_unchanged, NULL);
    if (changed)
        return fail_conflict(error, "%s has changed on the host, or cannot be read",
                             changed->file->path);
    list_each (file, &journal->files)
        if (!file->before.mode && check_way(planner, file->path, error) < 0)
            return -1;
    list_each (move, &journal->moves)
        if (check_way(planner, move->to, error) < 0)
            return -1;
    return 0;
}

static const char *anchor_of(const struct planner *planner, const char *path)
{
    struct journal *journal = planner->journal;
    const char *anchor = staged_nearest_folder(&journal->arena, journal->workspace_fd, path);
    for (const char *above = anchor; !text_equal(above, ".");) {
        const bool replaced =
            staged_find(&journal->files, above) || paths_contain(&planner->moved, above);
        above = path_parent(&journal->arena, above);
        if (replaced)
            anchor = above;
    }
    return anchor;
}

static bool may_write(const struct journal *journal, const char *path)
{
    return faccessat(journal->workspace_fd, path, W_OK, AT_EACCESS) == 0;
}

/* A rename needs a writable directory, and would change the owner of another user's file. */
static bool is_overwritten(const struct planner *planner, const struct step *step,
                           const struct stat *old)
{
    struct journal *journal = planner->journal;
    const char *path = step->file->path;
    if (!S_ISREG(old->st_mode) || !step->file->before.mode || !step->file->after.mode ||
        step->file->after.mode == FILE_LINK || paths_find_around(&planner->moved, path))
        return false;
    return !may_write(journal, step->anchor) ||
           (geteuid() != 0 && old->st_uid != geteuid() && may_write(journal, path));
}

/*
 * For a reversal, `anchor` and `permissions` start as the landing left them. So only the
 * directories that the landing made are removed, and a file gets its old permissions back.
 */
static void plan_step(const struct planner *planner, struct step *step)
{
    const struct journal *journal = planner->journal;
    struct stat old;
    staged_status(journal->workspace_fd, step->file->path, &old);
    step->kept = step->anchor;
    step->anchor = anchor_of(planner, step->file->path);
    step->in_place = is_overwritten(planner, step, &old);
    if (journal->marking != MARK_REVERSED && step->file->before.mode && S_ISREG(old.st_mode))
        step->permissions = old.st_mode & ACCESSPERMS;
}

static void plan_move(const struct planner *planner, struct move_step *step)
{
    struct journal *journal = planner->journal;
    struct arena *arena = &journal->arena;
    const struct staged_move *move = step->move;
    struct stat status;
    staged_status(journal->workspace_fd, move->from, &status);
    step->inode = status.st_ino;
    step->anchor = anchor_of(planner, move->from);
    step->to_anchor = anchor_of(planner, move->to);
    if (S_ISREG(status.st_mode) && text_equal(path_name(move->from), ".git") &&
        !move_sets_aside(move))
        step->git_folder = git_submodule_find(
            arena, path_parent(arena, path_join(arena, journal->workspace, move->from)));
}

int drafts_plan(struct journal *journal, struct error *error)
{
    struct arena *arena = &journal->arena;
    struct planner planner = {.journal = journal};
    char token[2 * TOKEN_BYTES + 1];
    list_each (move, &journal->moves) {
        list_add(arena, &planner.vacated, move->from);
        list_add(arena, &planner.moved, move->from);
        list_add(arena, &planner.moved, move->to);
    }
    paths_sort_unique(&planner.moved);
    if (check(&planner, error) < 0)
        return -1;
    if (random_hex(token, TOKEN_BYTES) < 0)
        return fail_system(error, "cannot name the drafts");
    journal->token = arena_text(arena, token);
    list_each (step, &journal->steps)
        plan_step(&planner, step);
    list_each (step, &journal->move_steps)
        plan_move(&planner, step);
    return 0;
}

static mode_t with_mode(mode_t permissions, enum file_mode mode)
{
    const mode_t readable = permissions & (S_IRUSR | S_IRGRP | S_IROTH);
    if ((mode == FILE_EXECUTABLE) == ((permissions & S_IXUSR) != 0))
        return permissions;
    return mode == FILE_EXECUTABLE ? permissions | S_IXUSR | readable >> 2
                                   : permissions & DEFFILEMODE;
}

/* A changed file keeps its ACL and other attributes, and its owner if the caller may set that. */
static int inherit(int fd, int old_fd)
{
    struct stat old;
    if (fstat(old_fd, &old) < 0 ||
        (fchown(fd, old.st_uid, old.st_gid) < 0 && fchown(fd, (uid_t)-1, old.st_gid) < 0 &&
         errno != EPERM && errno != EINVAL))
        return -1;
    return attributes_copy(old_fd, fd);
}

static int write_patched(const struct journal *journal, const struct step *step, int source_fd,
                         int draft_fd, const char *draft)
{
    const struct staged_file *file = step->file;
    scoped(file_contents) struct file_contents read = {0};
    if (!file->held && staged_read(source_fd, file->path, &read.bytes, &read.version) < 0)
        return -1;
    const struct buffer *bytes = file->held ? &file->held->bytes : &read.bytes;
    const struct file_version found = file->held ? file->held->version : read.version;
    errno = ESTALE;
    if (!file_version_equal(&found, &file->after))
        return -1;
    if (found.mode == FILE_LINK)
        return staged_write(draft_fd, draft, FILE_LINK, bytes);

    struct stat old = {0};
    const bool replaces = file->before.mode && file->before.mode != FILE_LINK;
    scoped(fd) int old_fd = replaces ? open_regular(journal->workspace_fd, file->path) : -1;
    if (replaces && (old_fd < 0 || fstat(old_fd, &old) < 0))
        return -1;
    const mode_t kept = step->permissions ? step->permissions : old.st_mode & ACCESSPERMS;
    scoped(fd) int fd = open_beneath(draft_fd, draft, O_WRONLY | O_CREAT | O_EXCL,
                                     kept ? S_IRUSR | S_IWUSR : with_mode(DEFFILEMODE, found.mode));
    if (fd < 0 || (replaces && inherit(fd, old_fd) < 0) ||
        fd_write_all(fd, bytes->data, bytes->size) < 0 ||
        (kept && fchmod(fd, with_mode(kept, found.mode)) < 0))
        return -1;
    return close(fd_take(&fd));
}

static int write_draft(struct journal *journal, const struct step *step, const void *source)
{
    const struct staged_file *file = step->file;
    const int source_fd = *(const int *)source;
    if (!file->after.mode)
        return 0;
    const int fd = step->in_place ? journal->fd : journal->workspace_fd;
    const char *draft = journal_spare_path(journal, step, "new");
    const char *old = journal_spare_path(journal, step, "old");
    if (file->outside_patch && staged_clone(source_fd, file->path, fd, draft, O_EXCL) < 0)
        return -1;
    if (!file->outside_patch && write_patched(journal, step, source_fd, fd, draft) < 0)
        return -1;
    if (step->in_place && staged_clone(journal->workspace_fd, file->path, fd, old, O_EXCL) < 0)
        return -1;
    if (journal->rehearsal || (!step->in_place && journal->steps.count > SYNCED_SINGLY_MAX))
        return 0;
    if (step->in_place && workspace_sync(fd, old, false) < 0)
        return -1;
    return workspace_sync(fd, draft, false);
}

int drafts_write(struct journal *journal, int source_fd, struct error *error)
{
    const int root_fd = journal->workspace_fd;
    dev_t synced = 0;
    const struct step *failed = journal_each_step(journal, write_draft, &source_fd);
    if (failed)
        return fail_system(error, "cannot write %s", failed->file->path);
    list_each (step, &journal->steps) {
        struct stat status;
        if (journal->rehearsal || journal->steps.count <= SYNCED_SINGLY_MAX)
            break;
        if (staged_status(root_fd, step->anchor, &status) < 0 ||
            (status.st_dev != synced && workspace_sync(root_fd, step->anchor, true) < 0))
            return fail_system(error, "cannot sync %s", step->anchor);
        synced = status.st_dev;
    }
    if (drafts_sync_folders(journal) < 0)
        return fail_system(error, "cannot sync the workspace");
    return 0;
}

static int remove_spares(struct journal *journal, const struct step *step, const void *argument)
{
    const char *const *suffixes = argument;
    const int fd = step->in_place ? journal->fd : journal->workspace_fd;
    if (workspace_remove(fd, journal_spare_path(journal, step, suffixes[0]), 0) < 0)
        return -1;
    if (step->in_place)
        return workspace_remove(fd, journal_spare_path(journal, step, suffixes[1]), 0);
    return 0;
}

int drafts_remove(struct journal *journal, const char *suffix, const char *in_place_suffix)
{
    return journal_each_step(journal, remove_spares, WORDS(suffix, in_place_suffix)) ? -1 : 0;
}

static void add_folders(struct arena *arena, struct strings *folders, const char *path,
                        const char *anchor)
{
    do
        list_add(arena, folders, path = path_parent(arena, path));
    while (!text_equal(path, anchor) && !text_equal(path, "."));
}

struct folders_to_sync {
    int root_fd;
    const char *const *paths;
};

static int sync_folder(void *owner, size_t index)
{
    const struct folders_to_sync *folders = owner;
    return workspace_sync(folders->root_fd, folders->paths[index], false);
}

int drafts_sync_folders(struct journal *journal)
{
    scoped(arena) struct arena arena = {0};
    struct strings folders = {0};
    if (journal->rehearsal)
        return 0;
    list_each (step, &journal->steps)
        add_folders(&arena, &folders, step->file->path, step->anchor);
    list_each (step, &journal->move_steps) {
        add_folders(&arena, &folders, step->move->from, step->anchor);
        add_folders(&arena, &folders, step->move->to, step->to_anchor);
    }
    paths_sort_unique(&folders);
    struct folders_to_sync all = {journal->workspace_fd, folders.items};
    return parallel_run(&(struct parallel_work){folders.count, sync_folder, .owner = &all},
                        &(size_t){0});
}
