#include "changes/kept.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "changes/modes.h"
#include "changes/workspace.h"

#include <stdio.h>

/* In a run's directory: the ignored files that have been landed, and whether those are all. */
#define LANDED_NAME "ignored.json"
#define ALL_LANDED_NAME "ignored.applied"

enum {
    RUNS_KEPT = 5
};

static bool has_fate(const struct difference *difference, unsigned fates)
{
    return difference->after && (fates >> difference->after_fate & 1);
}

/* A new directory that holds only files with these fates is moved by a single rename. */
static bool goes_whole(const struct differences *differences, struct difference *folder,
                       unsigned fates)
{
    if (folder->before)
        return false;
    const struct difference *end = difference_end(differences, folder);
    for (const struct difference *inner = folder; inner < end; inner++)
        if (inner->path && !has_fate(inner, fates))
            return false;
    return true;
}

/* A rename needs write permission on the parent, and on a moved directory itself. */
static int store(int copy_fd, int store_fd, const char *path, bool whole)
{
    scoped(fd) int to_fd = staged_open_parent(store_fd, path, true);
    if (to_fd < 0)
        return -1;
    if (!whole)
        return mkdirat(to_fd, path_name(path), ACCESSPERMS) == 0 || errno == EEXIST ? 0 : -1;
    scoped(fd) int from_fd = staged_open_parent(copy_fd, path, false);
    if (from_fd < 0)
        return errno == ENOENT ? 0 : -1;
    if (renameat(from_fd, path_name(path), to_fd, path_name(path)) == 0 || errno == ENOENT)
        return 0;
    scoped(fd) int fd = open_beneath(from_fd, path_name(path), O_PATH | O_DIRECTORY, 0);
    mode_widen(from_fd, S_IWUSR);
    mode_widen(fd, S_IWUSR);
    return renameat(from_fd, path_name(path), to_fd, path_name(path));
}

int kept_store(const struct differences *differences, unsigned fates, int copy_fd,
               const char *folder)
{
    scoped(fd) int fd = -1;
    struct difference *const first = differences->all.items;
    for (struct difference *next = first; next && next < first + differences->all.count;) {
        struct difference *difference = next++;
        if (!difference->path || !has_fate(difference, fates))
            continue;
        const bool whole =
            node_is_file(difference->after) || goes_whole(differences, difference, fates);
        if ((fd < 0 && (fd = folder_open_created(AT_FDCWD, folder)) < 0) ||
            store(copy_fd, fd, difference->path, whole) < 0)
            return -1;
        if (whole && node_is_folder(difference->after))
            next = difference_end(differences, difference);
    }
    return fd >= 0;
}

int kept_store_folder(int copy_fd, const char *path, const char *folder)
{
    struct stat status;
    if (staged_status(copy_fd, path, &status) < 0 || !S_ISDIR(status.st_mode))
        return 0;
    scoped(fd) int fd = folder_open_created(AT_FDCWD, folder);
    return fd < 0 || store(copy_fd, fd, path, true) < 0 ? -1 : 1;
}

/* A resumed session needs its ignored files, so they stay until its run has been applied. */
void kept_rotate(const struct places *places, const char *workspace, const char *run_id)
{
    scoped(arena) struct arena arena = {0};
    const char *folder = arena_printf(&arena, "%s/" STATE_IGNORED "/%s", places->state,
                                      workspace_key(&arena, workspace));
    scoped(fd) int fd = directory_open_made(folder);
    file_create(fd, run_id, "", 0, S_IRUSR);
    const struct strings ids = directory_names(&arena, folder);
    for (size_t i = 0; i + RUNS_KEPT < ids.count; i++) {
        const char *id = ids.items[i];
        scoped(fd) int run_fd =
            open(path_join(&arena, places->runs, id), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (run_fd >= 0 &&
            (flock(run_fd, LOCK_EX | LOCK_NB) < 0 ||
             (workspace_has(run_fd, KEPT_STAGE_NAME) && !workspace_has(run_fd, APPLIED_NAME)) ||
             tree_remove(run_fd, KEPT_IGNORED_NAME) < 0))
            continue;
        unlinkat(fd, id, 0);
    }
}

bool kept_awaits_landing(int run_fd)
{
    return workspace_has(run_fd, KEPT_IGNORED_NAME) && !workspace_has(run_fd, ALL_LANDED_NAME);
}

struct lander {
    struct arena *arena;
    const struct application *application;
    int workspace_fd;
    int run_fd;
    const struct strings *paths; /* this and the next are sorted */
    const struct strings *excluded;
    struct staged_files earlier; /* as LANDED_NAME lists them */
    struct landing_spec spec;
    struct strings empty_folders;
    bool skipped_any;
    struct error *error;
};

static bool is_selected(const struct lander *lander, const char *path)
{
    return staged_covers(lander->paths, path) && !staged_covers(lander->excluded, path);
}

/* Without `has_new` the host's file is deleted, since it is in the way of one of the run's. */
static int add_file(struct lander *lander, const char *path, bool has_new)
{
    struct staged_file file = {.path = path, .outside_patch = true};
    struct strings names = {0};
    struct stat status;
    if (staged_status(lander->workspace_fd, path, &status) < 0 ||
        staged_version(lander->workspace_fd, path, &file.before) < 0 ||
        (has_new && staged_version(lander->spec.source_fd, path, &file.after) < 0) ||
        (S_ISDIR(status.st_mode) &&
         staged_list(lander->arena, lander->workspace_fd, path, &names) < 0))
        return fail_system(lander->error, "cannot read %s", path);
    if (has_new && !file.after.mode)
        return 0;
    list_each (name, &names)
        if (!staged_name_is_git(*name) &&
            add_file(lander, path_join(lander->arena, path, *name), false) < 0)
            return -1;
    if (file_version_equal(&file.before, &file.after))
        return 0;
    /* Compare the modification time: landing the patch sets the change time of a file it moves. */
    status.st_ctim = status.st_mtim;
    if (file.before.mode && staged_changed_since(&status, lander->application->record->since_us))
        return fail(lander->error, REASON_APPLY_CONFLICT, "%s has changed on the host", path);
    list_add(lander->arena, &lander->spec.files, file);
    return 0;
}

/* Recurses no deeper than STAGED_PATH_MAX allows. */
static int add_kept(struct lander *lander, const struct node *node)
{
    const char *path = node_relative_path(lander->arena, node);
    const bool selected = is_selected(lander, path);
    const size_t earlier = lander->spec.files.count;
    struct stat status;
    if (strlen(path) > STAGED_PATH_MAX || staged_name_is_git(node->name))
        return 0;
    lander->skipped_any = lander->skipped_any || (!selected && !node->count);
    if (node_is_file(node) && selected)
        return add_file(lander, path, true);
    if (selected && !node->count)
        list_add(lander->arena, &lander->empty_folders, path);
    for (size_t i = 0; i < node->count; i++)
        if (add_kept(lander, &node->children[i]) < 0)
            return -1;
    if (lander->spec.files.count == earlier ||
        staged_status(lander->workspace_fd, path, &status) < 0 || S_ISDIR(status.st_mode))
        return 0;
    return add_file(lander, path, false);
}

static void add_reversed(struct lander *lander)
{
    list_each (file, &lander->earlier)
        if (is_selected(lander, file->path) &&
            !staged_matches(lander->workspace_fd, file->path, &file->before))
            list_add(
                lander->arena, &lander->spec.files,
                (struct staged_file){file->path, file->after, file->before, .outside_patch = true});
}

/* The list may be written before the landing, since a reversal skips what has not landed. */
static int note_landed(struct lander *lander)
{
    struct staged_files all = {0};
    list_add_all(lander->arena, &all, &lander->spec.files);
    list_each (file, &lander->earlier)
        if (!staged_find(&lander->spec.files, file->path))
            list_add(lander->arena, &all, *file);
    staged_sort(&all);
    scoped(json) cJSON *json = staged_files_to_json(&all);
    if (json_file_publish(lander->run_fd, LANDED_NAME, json) < 0)
        return fail_system(lander->error, "cannot write in %s", lander->application->run_folder);
    return 0;
}

static int land(struct lander *lander, struct locked_workspace *workspace, const char *source)
{
    const struct application *application = lander->application;
    struct staged_files *files = &lander->spec.files;
    scoped(tree) struct tree *tree =
        application->reverse ? NULL : tree_scan_folder(source, NULL, true, lander->error);
    if (application->reverse)
        add_reversed(lander);
    else if (!tree || add_kept(lander, tree->top.children) < 0)
        return -1;
    staged_sort(files);
    if (files->count && (application_check_paths(application, files, lander->error) < 0 ||
                         application_secure(application, workspace->fd, files, lander->error) < 0 ||
                         (!application->reverse && note_landed(lander) < 0) ||
                         landing_run(workspace, &lander->spec, lander->error) < 0))
        return -1;
    list_each (folder, &lander->empty_folders) {
        int fd = staged_open_parent(workspace->fd, path_join(lander->arena, *folder, "-"), true);
        fd_release(&fd);
    }
    if (application->reverse)
        unlinkat(lander->run_fd, ALL_LANDED_NAME, 0);
    else if (!lander->skipped_any)
        file_create(lander->run_fd, ALL_LANDED_NAME, "", 0, S_IRUSR);
    return 0;
}

ptrdiff_t kept_land(const struct application *application, struct locked_workspace *workspace,
                    const struct strings *paths, const struct strings *excluded,
                    struct error *error)
{
    scoped(arena) struct arena arena = {0};
    const char *folder = application->run_folder;
    const char *source =
        path_join(&arena, folder, application->reverse ? REPLACED_NAME : KEPT_IGNORED_NAME);
    scoped(fd) int run_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    scoped(fd) int source_fd = directory_open(source);
    scoped(json) cJSON *earlier = json_file_read(run_fd, LANDED_NAME);
    struct lander lander = {&arena, application, workspace->fd, run_fd,
                            paths,  excluded,    .error = error};
    staged_files_from_json(&arena, earlier, &lander.earlier);
    lander.spec = (struct landing_spec){
        .source_fd = source_fd, .run_folder = folder, .marking = MARK_NOTHING};
    if (land(&lander, workspace, source) < 0)
        return -1;
    return (ptrdiff_t)lander.spec.files.count;
}

int kept_check(const struct application *application, const struct strings *paths,
               struct error *error)
{
    scoped(arena) struct arena arena = {0};
    const char *folder = path_join(&arena, application->run_folder, KEPT_IGNORED_NAME);
    scoped(fd) int fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (application->reverse)
        return 0;
    if (fd < 0)
        return fail(
            error, REASON_APPLY_CONFLICT,
            "the run has no ignored files here; only a workspace's newest %d runs keep theirs, "
            "on the machine where they ran",
            RUNS_KEPT);
    list_each (path, paths)
        if (workspace_has(fd, *path) <= 0)
            return fail(
                error, REASON_APPLY_CONFLICT,
                "the run left no ignored file at %s; `tallybox show` names those that it left",
                *path);
    return 0;
}
