#include "changes/land.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "changes/drafts.h"
#include "changes/swap.h"

#include <signal.h>

static const char *const phases[] = {PREPARING, COMMITTING, SWAPPING, LANDED};

const char *workspace_key(struct arena *arena, const char *workspace)
{
    return arena_printf(arena, "%.32s", digest_text(workspace).hex);
}

/* 1 if the run has a receipt that says that its patch was applied, 0 if not, or -1. */
static int read_committed(struct journal *journal, struct buffer *bytes)
{
    struct statement statement = receipt_statement();
    struct error ignored;
    if (file_read_regular(AT_FDCWD, path_join(&journal->arena, journal->run_folder, RECEIPT_NAME),
                          ENVELOPE_BYTES_MAX, bytes) < 0)
        return errno == ENOENT ? 0 : -1;
    if (envelope_read(bytes, NULL, NULL, &statement, &ignored) < 0)
        return 0;
    scoped(json) cJSON *predicate = statement.predicate;
    return json_get_flag(json_get(predicate, "stage"), "applied");
}

/* The path that --receipt names may lie outside the worker's rights. */
static int remove_named_receipt(const struct journal *journal)
{
    if (journal->uplink)
        return uplink_withdraw_receipt(journal->uplink, journal->named_receipt);
    return unlink(journal->named_receipt);
}

static int withdraw_receipt(struct journal *journal)
{
    scoped(buffer) struct buffer own = {0};
    scoped(buffer) struct buffer named = {0};
    const int committed = journal->by_receipt ? read_committed(journal, &own) : 0;
    if (committed <= 0)
        return committed;
    const char *path = journal->named_receipt;
    if (path && file_read_regular(AT_FDCWD, path, own.size, &named) == 0 &&
        text_equal(buffer_text(&named), own.data) && remove_named_receipt(journal) < 0)
        return -1;
    scoped(fd) int fd = open(journal->run_folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (unlinkat(fd, RECEIPT_NAME, 0) < 0)
        return -1;
    return fsync(fd);
}

static int undo(struct journal *journal)
{
    if (!text_equal(journal->phase, PREPARING) &&
        (swap_undo(journal) < 0 || withdraw_receipt(journal) < 0 ||
         journal_set_phase(journal, PREPARING) < 0))
        return -1;
    if (drafts_remove(journal, "new", "old") < 0)
        return -1;
    return unlinkat(journal->fd, PREPARING, 0);
}

static int mark(struct journal *journal)
{
    if (journal->marking == MARK_NOTHING)
        return 0;
    if (journal->marking == MARK_APPLIED && !journal->applied)
        journal->applied = applied_to_json(journal, NULL);
    return applied_publish(journal->run_folder, journal->applied);
}

/* The old versions are removed first, which makes room for the record on a full disk. */
static int finish(struct journal *journal)
{
    if (swap_clean_up(journal) < 0 || mark(journal) < 0)
        return -1;
    return unlinkat(journal->fd, LANDED, 0);
}

/* The receipt that --receipt names is written just after the run's own, so it may be missing. */
static int resume(struct journal *journal, const struct buffer *receipt)
{
    struct error error;
    if (journal->named_receipt) {
        scoped(fd) int fd = directory_open(path_parent(&journal->arena, journal->named_receipt));
        file_publish(fd, path_name(journal->named_receipt), receipt->data, receipt->size,
                     DEFFILEMODE, 0);
    }
    if (swap_make(journal, true, &error) == 0)
        return journal_set_phase(journal, LANDED);
    /* A full disk may pass, so try again later. Any other obstacle would stay, so undo. */
    if (errno == ENOSPC || errno == EDQUOT)
        return -1;
    return journal_set_phase(journal, SWAPPING);
}

static struct journal journal_of(const struct locked_workspace *workspace)
{
    return (struct journal){.fd = workspace->journal_fd,
                            .workspace_fd = workspace->fd,
                            .workspace = workspace->path,
                            .uplink = workspace->uplink};
}

static int recover_from(struct locked_workspace *workspace, struct journal *journal)
{
    scoped(buffer) struct buffer receipt = {0};
    const int committed =
        text_equal(journal->phase, COMMITTING) ? read_committed(journal, &receipt) : 0;
    workspace->recovery = committed ? "finished" : "undid";
    if (committed < 0 || (committed && resume(journal, &receipt) < 0))
        return -1;
    const bool landed = text_equal(journal->phase, LANDED);
    workspace->recovery = landed ? "finished" : "undid";
    if (landed)
        return finish(journal);
    return undo(journal);
}

/* Uses only what is on the disk, so that an error and a crash are handled by the same code. */
static int recover(struct locked_workspace *workspace)
{
    for (size_t i = 0; i < COUNT(phases); i++) {
        scoped(journal) struct journal journal = journal_of(workspace);
        const bool found = journal_read(&journal, phases[i]) == 0;
        if ((!found && errno != ENOENT) || (found && recover_from(workspace, &journal) < 0))
            return -1;
    }
    unlink(workspace->notice);
    return 0;
}

static const char *journal_folder(struct arena *arena, const char *path, const char *state)
{
    return arena_printf(arena, "%s/" STATE_JOURNALS "/%s", state, workspace_key(arena, path));
}

bool landing_is_pending(const char *path, const char *state)
{
    scoped(arena) struct arena arena = {0};
    const char *folder = journal_folder(&arena, path, state);
    for (size_t i = 0; i < COUNT(phases); i++)
        if (access(path_join(&arena, folder, phases[i]), F_OK) == 0)
            return true;
    return false;
}

static int lock(const struct locked_workspace *workspace, int how, struct error *error)
{
    if (TEMP_FAILURE_RETRY(flock(workspace->journal_fd, how)) == 0)
        return 0;
    return fail_errno(error, errno == EWOULDBLOCK ? REASON_WORKSPACE_BUSY : REASON_LAUNCHER_ERROR,
                      "cannot lock %s", workspace->folder);
}

int locked_workspace_open(struct locked_workspace *workspace, const char *path, const char *state,
                          int how, struct error *error)
{
    struct arena *arena = &workspace->arena;
    *workspace = (struct locked_workspace){
        .fd = directory_open(path), .journal_fd = -1, .uplink = workspace->uplink};
    workspace->path = arena_text(arena, path);
    if (workspace->fd < 0)
        return fail_errno(error, REASON_PATH_MISSING, "cannot open the workspace %s", path);
    workspace->folder = journal_folder(arena, path, state);
    workspace->notice =
        arena_printf(arena, "%s/" STATE_LANDINGS "/%s", state, workspace_key(arena, path));
    workspace->journal_fd = directory_open_made(workspace->folder);
    if (workspace->journal_fd < 0)
        return fail_system(error, "cannot lock %s", workspace->folder);
    if (lock(workspace, how, error) < 0)
        return -1;
    /* Recovery may have to write a receipt outside this worker's rights, so the client does it. */
    if (workspace->uplink && landing_is_pending(path, state)) {
        flock(workspace->journal_fd, LOCK_UN);
        uplink_recover(workspace->uplink);
        if (lock(workspace, how, error) < 0)
            return -1;
    }
    while (landing_is_pending(path, state)) {
        if (lock(workspace, (how & LOCK_NB) | LOCK_EX, error) < 0)
            return -1;
        if (recover(workspace) < 0)
            return fail_system(error, "cannot recover from the interrupted apply recorded in %s",
                               workspace->folder);
        if (lock(workspace, how, error) < 0)
            return -1;
    }
    unlink(workspace->notice);
    return 0;
}

void locked_workspace_release(struct locked_workspace *workspace)
{
    if (!workspace->path)
        return;
    fd_release(&workspace->fd);
    fd_release(&workspace->journal_fd);
    arena_release(&workspace->arena);
    workspace->path = NULL;
}

void landings_recover(const char *state, void (*notice)(const char *message))
{
    scoped(arena) struct arena arena = {0};
    scoped(fd) int fd =
        open(path_join(&arena, state, STATE_LANDINGS), O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct strings names = {0};
    if (fd >= 0)
        staged_list(&arena, fd, ".", &names);
    list_each (name, &names) {
        scoped(locked_workspace) struct locked_workspace workspace = {0};
        scoped(buffer) struct buffer path = {0};
        struct error error;
        if (staged_read(fd, *name, &path, &(struct file_version){0}) < 0 || !path.size)
            continue;
        const int result =
            locked_workspace_open(&workspace, path.data, state, LOCK_EX | LOCK_NB, &error);
        if (notice && result < 0 && error.reason == REASON_LAUNCHER_ERROR)
            notice(error.message);
        else if (notice && workspace.recovery)
            notice(arena_printf(&arena, "%s an apply that was cut short in %s", workspace.recovery,
                                path.data));
    }
}

static int write_journal(struct locked_workspace *workspace, struct journal *journal)
{
    if (folder_create(path_parent(&journal->arena, workspace->notice), S_IRWXU) < 0 ||
        (symlink(workspace->path, workspace->notice) < 0 && errno != EEXIST))
        return -1;
    return journal_write(journal);
}

static int plan(struct journal *journal, const struct landing_spec *spec, struct error *error)
{
    journal->run_folder = spec->run_folder;
    journal->marking = spec->marking;
    journal->by_receipt = spec->by_receipt;
    journal->named_receipt = spec->named_receipt;
    journal->files = spec->files;
    journal->moves = spec->moves;
    applied_start_steps(journal, spec->earlier);
    if (drafts_plan(journal, error) < 0)
        return -1;
    if (spec->rest && spec->marking != MARK_NOTHING)
        journal->applied = applied_to_json(journal, spec->rest);
    return 0;
}

static int prepare(struct landing *landing, const struct landing_spec *spec, struct error *error)
{
    struct journal *journal = &landing->journal;
    if (plan(journal, spec, error) < 0)
        return -1;
    if (write_journal(landing->workspace, journal) < 0)
        return fail_system(error, "cannot write the journal");
    if (drafts_write(journal, spec->source_fd, error) < 0)
        return -1;
    if (journal_set_phase(journal, spec->by_receipt ? COMMITTING : SWAPPING) < 0)
        return fail_system(error, "cannot write the journal");
    return 0;
}

int landing_prepare(struct landing *landing, struct locked_workspace *workspace,
                    const struct landing_spec *spec, struct error *error)
{
    *landing = (struct landing){workspace, journal_of(workspace)};
    if (prepare(landing, spec, error) == 0)
        return 0;
    landing_end(landing, false, &(struct error){0});
    return -1;
}

int landing_swap(struct landing *landing, struct error *error)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    return swap_make(&landing->journal, false, error);
}

/* Once its receipt exists, a run's landing is finished even if the phase cannot be written. */
bool landing_end(struct landing *landing, bool keep, struct error *trouble)
{
    struct locked_workspace *workspace = landing->workspace;
    struct journal *journal = &landing->journal;
    if (keep)
        journal_set_phase(journal, LANDED);
    else if (text_equal(journal->phase, COMMITTING) && journal_set_phase(journal, SWAPPING) < 0)
        withdraw_receipt(journal);
    /* This saves reading the journal back. If it fails, recovery tries again. */
    if (text_equal(journal->phase, LANDED))
        finish(journal);
    workspace->recovery = NULL;
    const int result = recover(workspace);
    const int cause = errno;
    const bool landed = workspace->recovery ? text_equal(workspace->recovery, "finished")
                                            : keep && !text_equal(journal->phase, SWAPPING);
    *trouble = (struct error){0};
    if (result < 0)
        error_set(trouble, REASON_LAUNCHER_ERROR, "%s (%s), so the next tallybox command does that",
                  landed ? "the change has landed, but its old files could not be cleared away yet"
                         : "the workspace could not be restored yet",
                  strerror(cause));
    journal_release(journal);
    landing->workspace = NULL;
    return landed;
}

/* A blocked signal stays pending even if it is ignored, as under nohup, so check its action. */
static bool is_interrupted(void)
{
    static const int cancelling[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t pending;
    struct sigaction action;
    sigpending(&pending);
    for (size_t i = 0; i < COUNT(cancelling); i++)
        if (sigismember(&pending, cancelling[i]) && sigaction(cancelling[i], NULL, &action) == 0 &&
            action.sa_handler != SIG_IGN)
            return true;
    return false;
}

static int mark_only(const struct locked_workspace *workspace, const struct landing_spec *spec,
                     struct error *error)
{
    scoped(journal) struct journal journal = journal_of(workspace);
    if (plan(&journal, spec, error) < 0)
        return -1;
    if (mark(&journal) < 0)
        return fail_system(error, "cannot write in %s", spec->run_folder);
    return 0;
}

int landing_run(struct locked_workspace *workspace, const struct landing_spec *spec,
                struct error *error)
{
    struct landing landing;
    struct error trouble;
    if (!spec->files.count && !spec->moves.count)
        return mark_only(workspace, spec, error);
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    if (landing_prepare(&landing, workspace, spec, error) < 0)
        return -1;
    int swapped = -1;
    if (is_interrupted())
        error_set(error, REASON_CANCELLED, "a signal came, so nothing has landed");
    else
        swapped = landing_swap(&landing, error);
    if (swapped == 0)
        error_set(error, REASON_LAUNCHER_ERROR, "cannot write the journal");
    const bool landed = landing_end(&landing, swapped == 0, &trouble);
    if (trouble.reason && landed)
        *error = trouble;
    else if (trouble.reason)
        error_wrap(error, trouble.reason, "%s", trouble.message);
    return landed && !trouble.reason ? 0 : -1;
}

int landing_rehearse(int copy_fd, int folder_fd, const char *workspace,
                     const struct landing_spec *spec, struct error *error)
{
    scoped(journal) struct journal journal = {
        .fd = folder_fd, .workspace_fd = copy_fd, .workspace = workspace, .rehearsal = true};
    if (plan(&journal, spec, error) < 0 || drafts_write(&journal, spec->source_fd, error) < 0 ||
        swap_make(&journal, false, error) < 0)
        return -1;
    if (swap_clean_up(&journal) < 0)
        return fail_system(error, "cannot remove the old files");
    return 0;
}

int landing_check(const struct locked_workspace *workspace, const struct landing_spec *spec,
                  struct error *error)
{
    scoped(journal) struct journal journal = journal_of(workspace);
    return plan(&journal, spec, error);
}
