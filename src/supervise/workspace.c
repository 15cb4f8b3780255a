#include "supervise/workspace.h"

#include "base/path.h"
#include "plan/steps.h"
#include "supervise/git.h"
#include "workspace/aside.h"
#include "workspace/changes.h"

struct workspace_run {
    struct git_run git;
    struct snapshot *writable;
    struct snapshot *protected;
    bool opened;
};

/* Git's own churn is no change, but what the host's git would run is. */
static void leave_out_git(struct run *run, struct change_scope *scope)
{
    static const char *const runnable[] = {"config", "hooks"};
    const struct git_plan *git = run->plan->git;
    list_add_all(run->arena, &scope->skipped, &git->host_folders);
    list_each (folder, &git->host_folders) {
        for (size_t i = 0; !git->repositories.count && i < COUNT(runnable); i++) {
            const char *path = path_join(run->arena, *folder, runnable[i]);
            if (authority_access(&run->plan->authority, path) == ACCESS_WRITE)
                list_add(run->arena, &scope->roots, path);
        }
    }
}

static bool within_any(const char *path, const struct strings *folders)
{
    list_each (folder, folders)
        if (path_within(path, *folder))
            return true;
    return false;
}

/* What no record shows: hidden paths, tallybox's own files and the kernel's. */
static struct change_scope scope_of(struct run *run)
{
    static const char *const kernel_folders[] = {"/dev", "/proc", "/sys"};
    const struct plan *plan = run->plan;
    struct change_scope scope = {.prepared = plan->prepared, .workspace = plan->workspace};
    list_add_all(run->arena, &scope.skipped, &plan->secrets);
    list_add(run->arena, &scope.skipped, plan->scratch);
    list_add(run->arena, &scope.skipped, plan->run_folder);
    if (plan_agent_state(plan))
        list_add(run->arena, &scope.skipped, plan_agent_state(plan));
    if (plan->context.receipt_path)
        list_add(run->arena, &scope.skipped, plan->context.receipt_path);
    for (size_t i = 0; i < COUNT(kernel_folders); i++)
        list_add(run->arena, &scope.skipped, kernel_folders[i]);
    return scope;
}

/* Unlike the rest of /dev, /dev/shm holds ordinary files. */
static bool is_recorded(const struct run *run, const char *path, const struct strings *unrecorded)
{
    return !within_any(path, unrecorded) ||
           (path_within(path, "/dev/shm") && !within_any(path, &run->plan->secrets));
}

static bool has_writable_parent(struct run *run, const char *path)
{
    return path[1] &&
           authority_granted(&run->plan->authority, path_parent(run->arena, path)) == ACCESS_WRITE;
}

static struct change_scope writable_scope(struct run *run)
{
    const struct authority *authority = &run->plan->authority;
    struct change_scope scope = scope_of(run);
    if (run->plan->git)
        leave_out_git(run, &scope);
    const struct strings unrecorded = scope.skipped;
    list_each (grant, &authority->grants) {
        if (authority_granted(authority, grant->path) != ACCESS_WRITE)
            list_add(run->arena, &scope.skipped, grant->path);
        else if (grant->access == ACCESS_WRITE && !authority_denies(authority, grant->path) &&
                 is_recorded(run, grant->path, &unrecorded) &&
                 !has_writable_parent(run, grant->path))
            list_add(run->arena, &scope.roots, grant->path);
    }
    list_add_all(run->arena, &scope.skipped, &authority->deny);
    return scope;
}

static struct change_scope protected_scope(struct run *run)
{
    struct change_scope scope = scope_of(run);
    scope.roots = run->plan->read_only;
    list_each (grant, &run->plan->authority.grants)
        if (grant->access == ACCESS_WRITE)
            list_add(run->arena, &scope.skipped, grant->path);
    return scope;
}

static int take(struct snapshot **snapshot, struct change_scope scope, struct error *error)
{
    *snapshot = snapshot_take(&scope, error);
    return *snapshot ? 0 : fail_wrap(error, error->reason, "cannot record changes");
}

int workspace_open(struct run *run, struct error *error)
{
    const struct plan *plan = run->plan;
    const struct accept *accept = plan->contract->accept;
    struct workspace_run *workspace = arena_new(run->arena, struct workspace_run);
    run->workspace = workspace;
    if (plan->git && git_run_open(run, &workspace->git, error) < 0)
        return -1;
    if ((plan->contract->record_changes || (accept && accept->require_changes)) &&
        take(&workspace->writable, writable_scope(run), error) < 0)
        return -1;
    /* Landlock alone cannot keep a path read-only inside a writable folder. */
    if (plan->boundary.kind == KIND_EXTERNAL && plan->read_only.count &&
        take(&workspace->protected, protected_scope(run), error) < 0)
        return -1;
    workspace->opened = true;
    return 0;
}

/* Returns the path's new name, or NULL if it did not appear. */
static const char *move_aside(struct run *run, const char *path)
{
    const char *moved;
    struct error error;
    if (aside_move(run->arena, path, run->plan->context.run_id, &moved, &error) == 0)
        return moved;
    if (!run_succeeding(run))
        run_notice(run, "%s", error.message);
    run_judge_error(run, &error);
    return NULL;
}

static void check_absent(struct run *run)
{
    list_each (path, &run->plan->absent) {
        const char *moved = move_aside(run, *path);
        if (moved && !run_succeeding(run))
            run_notice(run, "%s must not be created, and was moved to %s", *path, moved);
        if (moved)
            run_judge(run, REASON_PROTECTED_PATH_CREATED,
                      "%s is protected or denied, and the run created it; it was moved to %s",
                      *path, moved);
    }
}

/* The host's `git status` enters a submodule: it would fail on a pointer, and obey a folder. */
static void check_vacancies(struct run *run)
{
    list_each (path, &run->plan->git->vacancies) {
        const char *moved = move_aside(run, *path);
        if (moved)
            run_notice(run,
                       "the host has not checked out the submodule at %s, so its .git was "
                       "moved to %s",
                       path_parent(run->arena, *path), moved);
    }
}

static const struct changes_record *compare(struct run *run, struct snapshot *snapshot)
{
    struct changes_record *record = arena_new(run->arena, struct changes_record);
    struct error error;
    if (snapshot_compare(snapshot, run->arena, record, &error) == 0)
        return record;
    run_judge(run, REASON_LAUNCHER_ERROR, "cannot record changes: %s", error.message);
    return NULL;
}

static void check_protected(struct run *run)
{
    struct snapshot *snapshot = run->workspace->protected;
    const struct changes_record *tampered = snapshot ? compare(run, snapshot) : NULL;
    if (tampered && tampered->count)
        run_judge(run, REASON_PROTECTED_PATH_CREATED,
                  "%s is protected, and the run changed it; restore it before you use it",
                  tampered->files.count ? tampered->files.items[0].path : "a path");
}

void workspace_finish(struct run *run)
{
    struct workspace_run *workspace = run->workspace;
    if (!workspace || !workspace->opened)
        return;
    check_absent(run);
    check_protected(run);
    if (run->plan->git)
        check_vacancies(run);

    const struct changes_record *changes =
        workspace->writable ? compare(run, workspace->writable) : NULL;
    run->receipt->changes = changes;

    git_run_finish(run, &workspace->git);
    const struct accept *accept = run->plan->contract->accept;
    if (accept && accept->require_changes && changes && !changes->count)
        run_judge(
            run, REASON_NO_CHANGES,
            "the run changed no file under its write grants, and accept.require_changes is set");
}

void workspace_close(struct run *run)
{
    if (!run->workspace)
        return;
    /* Only a managed sandbox discards what the acceptance check writes. */
    if (run->receipt->acceptance && run->plan->boundary.kind == KIND_EXTERNAL) {
        check_absent(run);
        check_protected(run);
    }
    snapshot_release(&run->workspace->writable);
    snapshot_release(&run->workspace->protected);
    run->workspace = NULL;
}
