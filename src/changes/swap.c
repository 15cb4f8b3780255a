#include "changes/swap.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "changes/drafts.h"
#include "changes/workspace.h"
#include "git/worktree.h"

#include <stdio.h>

static bool means_in_the_way(int cause)
{
    return cause == EEXIST || cause == ENOTDIR || cause == ELOOP || cause == ENOTEMPTY ||
           cause == EISDIR;
}

/* Gives a spare file a visible name, when one of the host's files has taken its place. */
static int put_beside(struct journal *journal, const char *spare, const char *path)
{
    const char *name = arena_printf(&journal->arena, "%.200s%s", path_name(path), path_name(spare));
    return workspace_move(journal->workspace_fd, spare,
                          staged_path(&journal->arena, path_parent(&journal->arena, spare), name));
}

static int put_present(struct journal *journal, const char *spare, const char *path, bool yields)
{
    const int fd = journal->workspace_fd;
    if (workspace_move(fd, spare, path) == 0)
        return 0;
    if (errno == EEXIST && workspace_remove_folders(fd, path) == 0 &&
        workspace_move(fd, spare, path) == 0)
        return 0;
    if (!yields || !means_in_the_way(errno))
        return -1;
    return put_beside(journal, spare, path);
}

/* Renames a spare to `path`. If the spare is absent, that was done before a crash. */
static int put(struct journal *journal, const char *spare, const char *path, bool yields)
{
    const int waits = workspace_has(journal->workspace_fd, spare);
    return waits <= 0 ? waits : put_present(journal, spare, path, yields);
}

/* Renames `path` to the step's transit path, if it is the very inode that the step moves. */
static int take_moved(struct journal *journal, const struct move_step *step, const char *path)
{
    struct stat status;
    if (staged_status(journal->workspace_fd, path, &status) < 0)
        return -1;
    if (!status.st_mode || status.st_ino != step->inode)
        return 0;
    return workspace_move(journal->workspace_fd, path, journal_transit_path(journal, step));
}

static int compare_targets(const void *left, const void *right)
{
    return staged_compare_targets((*(const struct move_step *const *)left)->move,
                                  (*(const struct move_step *const *)right)->move);
}

struct move_order LIST(const struct move_step *);

/* A directory comes before what it is to hold. */
static struct move_order by_target(struct journal *journal)
{
    struct move_order order = {0};
    list_each (step, &journal->move_steps)
        list_add(&journal->arena, &order, step);
    list_sort(&order, compare_targets);
    return order;
}

static int overwrite(struct journal *journal, const struct step *step, const char *suffix)
{
    struct stat old;
    struct stat wanted;
    scoped(buffer) struct buffer bytes = {0};
    scoped(fd) int from = open_regular(journal->fd, journal_spare_path(journal, step, suffix));
    scoped(fd) int to =
        open_beneath(journal->workspace_fd, step->file->path, O_WRONLY | O_NONBLOCK, 0);
    if (from < 0 || to < 0 || fstat(from, &wanted) < 0 || fstat(to, &old) < 0 ||
        fd_read_all(from, SIZE_MAX - 1, &bytes) < 0 ||
        fd_write_all(to, bytes.data, bytes.size) < 0 || ftruncate(to, wanted.st_size) < 0 ||
        (((old.st_mode ^ wanted.st_mode) & S_IXUSR) &&
         fchmod(to, wanted.st_mode & ACCESSPERMS) < 0))
        return -1;
    if (journal->rehearsal)
        return 0;
    return fsync(to);
}

/* A half-written file cannot be told from a host's edit, so it is kept in the run's directory. */
static int keep_if_unknown(struct journal *journal, const struct step *step)
{
    const struct staged_file *file = step->file;
    const int fd = journal->workspace_fd;
    if (staged_matches(fd, file->path, &file->before) ||
        staged_matches(fd, file->path, &file->after))
        return 0;
    scoped(fd) int run_fd = folder_open_created(AT_FDCWD, journal->run_folder);
    const char *name = arena_printf(&journal->arena, "%.200s%s", path_name(file->path),
                                    journal_spare_path(journal, step, "found"));
    return staged_clone(fd, file->path, run_fd, name, O_TRUNC) < 0 && errno != ENOSPC ? -1 : 0;
}

/* The draft is first renamed to "begun", which tells recovery that the file may be half written. */
static int write_in_place(struct journal *journal, const struct step *step, bool resumed)
{
    const struct staged_file *file = step->file;
    const char *draft = journal_spare_path(journal, step, "new");
    if (workspace_has(journal->fd, draft)) {
        if (!staged_matches(journal->workspace_fd, file->path, &file->before)) {
            if (resumed)
                return unlinkat(journal->fd, draft, 0);
            errno = EEXIST;
            return -1;
        }
        if (renameat(journal->fd, draft, journal->fd, journal_spare_path(journal, step, "begun")) <
                0 ||
            (!journal->rehearsal && fsync(journal->fd) < 0))
            return -1;
    } else if (!workspace_has(journal->fd, journal_spare_path(journal, step, "begun"))) {
        return 0;
    }
    if (keep_if_unknown(journal, step) < 0)
        return -1;
    return overwrite(journal, step, "begun");
}

static int restore_in_place(struct journal *journal, const struct step *step)
{
    const char *begun = journal_spare_path(journal, step, "begun");
    if (!workspace_has(journal->fd, begun))
        return 0;
    if (!staged_matches(journal->workspace_fd, step->file->path, &step->file->before) &&
        (keep_if_unknown(journal, step) < 0 || overwrite(journal, step, "old") < 0))
        return -1;
    return unlinkat(journal->fd, begun, 0);
}

static int take_old(struct journal *journal, const struct step *step, bool resumed)
{
    const int fd = journal->workspace_fd;
    const struct staged_file *file = step->file;
    const char *old = journal_spare_path(journal, step, "old");
    if (!file->before.mode || step->in_place ||
        (resumed && (workspace_has(fd, old) || !staged_matches(fd, file->path, &file->before))))
        return 0;
    return workspace_move(fd, file->path, old);
}

static int take_early(struct journal *journal, const struct step *step, const void *resumed)
{
    if (!journal->moves.count && step->file->after.mode)
        return 0;
    return take_old(journal, step, *(const bool *)resumed);
}

static int put_new(struct journal *journal, const struct step *step, const void *argument)
{
    const bool resumed = *(const bool *)argument;
    if (step->in_place || !step->file->after.mode)
        return 0;
    if (!journal->moves.count && take_old(journal, step, resumed) < 0)
        return -1;
    const char *draft = journal_spare_path(journal, step, "new");
    if (resumed)
        return put(journal, draft, step->file->path, true);
    return put_present(journal, draft, step->file->path, false);
}

static int fail_swap(const char *path, struct error *error)
{
    const int cause = errno;
    if (means_in_the_way(cause) || cause == ENOENT)
        error_set(error, REASON_APPLY_CONFLICT, "%s has just changed on the host", path);
    else
        error_set_errno(error, REASON_LAUNCHER_ERROR, "cannot replace %s", path);
    errno = cause;
    return -1;
}

static int make_moves(struct journal *journal, bool resumed, struct error *error)
{
    for (size_t i = journal->move_steps.count; i-- > 0;) {
        const struct move_step *step = &journal->move_steps.items[i];
        if (take_moved(journal, step, step->move->from) < 0)
            return fail_swap(step->move->from, error);
    }
    const struct move_order order = by_target(journal);
    list_each (step, &order)
        if (put(journal, journal_transit_path(journal, *step), (*step)->move->to, resumed) < 0)
            return fail_swap((*step)->move->to, error);
    return 0;
}

/* An edit that the host made after drafts_plan shows in the old file, which is now renamed. */
static int check_old(struct journal *journal, const struct step *step, const void *argument)
{
    const bool resumed = *(const bool *)argument;
    const int fd = journal->workspace_fd;
    const char *old = journal_spare_path(journal, step, "old");
    if (!step->file->before.mode || step->in_place || staged_matches(fd, old, &step->file->before))
        return 0;
    if (resumed && workspace_has(fd, old))
        return put_beside(journal, old, step->file->path);
    errno = EEXIST;
    return resumed ? 0 : -1;
}

/*
 * Deletions come first, since a file may take a directory's place, or the other way round. Without
 * moves, a changed file is absent only between two renames.
 */
int swap_make(struct journal *journal, bool resumed, struct error *error)
{
    const struct step *failed = journal_each_step(journal, take_early, &resumed);
    if (failed)
        return fail_swap(failed->file->path, error);
    if (make_moves(journal, resumed, error) < 0)
        return -1;
    if ((failed = journal_each_step(journal, put_new, &resumed)))
        return fail_swap(failed->file->path, error);
    /* One at a time, since two of these may be hard links to the same file. */
    list_each (step, &journal->steps)
        if (step->in_place && write_in_place(journal, step, resumed) < 0)
            return fail_swap(step->file->path, error);
    if ((failed = journal_each_step(journal, check_old, &resumed)))
        return fail_swap(failed->file->path, error);
    if (drafts_sync_folders(journal) < 0)
        return fail_system(error, "cannot sync the workspace");
    return 0;
}

static int take_back(struct journal *journal, const struct step *step)
{
    if (step->in_place)
        return restore_in_place(journal, step);
    if (!step->file->after.mode)
        return 0;
    const int fd = journal->workspace_fd;
    const char *path = step->file->path;
    const char *draft = journal_spare_path(journal, step, "new");
    struct file_version found;
    const int unplaced = workspace_has(fd, draft);
    if (unplaced < 0 || (!unplaced && staged_version(fd, path, &found) < 0))
        return -1;
    if (!unplaced && file_version_equal(&found, &step->file->after) &&
        workspace_move(fd, path, draft) < 0)
        return -1;
    return workspace_remove_empty_parents(fd, path, step->anchor);
}

static int undo_moves(struct journal *journal)
{
    const struct move_order order = by_target(journal);
    for (size_t i = order.count; i-- > 0;) {
        const struct move_step *step = order.items[i];
        if (take_moved(journal, step, step->move->to) < 0 ||
            workspace_remove_empty_parents(journal->workspace_fd, step->move->to, step->to_anchor) <
                0)
            return -1;
    }
    list_each (step, &journal->move_steps)
        if (put(journal, journal_transit_path(journal, step), step->move->from, true) < 0)
            return -1;
    return 0;
}

int swap_undo(struct journal *journal)
{
    list_each (step, &journal->steps)
        if (take_back(journal, step) < 0)
            return -1;
    if (undo_moves(journal) < 0)
        return -1;
    list_each (step, &journal->steps)
        if (step->file->before.mode && !step->in_place &&
            put(journal, journal_spare_path(journal, step, "old"), step->file->path, true) < 0)
            return -1;
    return drafts_sync_folders(journal);
}

/* A submodule and its git directory name each other by relative paths. */
static int reconnect(struct journal *journal, const struct move_step *step)
{
    struct arena *arena = &journal->arena;
    const char *root = path_parent(arena, path_join(arena, journal->workspace, step->move->to));
    const char *text = git_submodule_pointer(arena, step->git_folder, root);
    scoped(fd) int fd = staged_open_parent(journal->workspace_fd, step->move->to, false);
    struct error error;
    if (fd < 0 || access(step->git_folder, F_OK) < 0)
        return 0;
    if (file_publish(fd, ".git", text, strlen(text), DEFFILEMODE, PUBLISH_REPLACE) < 0)
        return -1;
    if (journal->rehearsal ||
        git_submodule_set_root(journal->uplink, step->git_folder, root, &error) == 0)
        return 0;
    errno = EIO;
    return -1;
}

int swap_clean_up(struct journal *journal)
{
    const int fd = journal->workspace_fd;
    if (drafts_remove(journal, "old", "begun") < 0)
        return -1;
    list_each (step, &journal->steps)
        if (!step->file->after.mode &&
            workspace_remove_empty_parents(fd, step->file->path, step->kept) < 0)
            return -1;
    list_each (step, &journal->move_steps)
        if (workspace_remove_empty_parents(fd, step->move->from, step->kept) < 0 ||
            (step->git_folder && reconnect(journal, step) < 0))
            return -1;
    return 0;
}
