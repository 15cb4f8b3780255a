/* The part of stage.h that keeps a patch in step with the host's files, and prepares its landing.
 */
#include "changes/stage.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "changes/host_edits.h"
#include "changes/workspace.h"

enum {
    CHANGED_LISTED_MAX = 1000
};

static struct application application_of(const struct stage_run *run)
{
    const struct plan *plan = run->plan;
    return (struct application){&run->record,         &run->patch,     plan->run_folder,
                                plan->context.places, plan->workspace, .reverse = false};
}

int stage_run_merge(struct stage_run *run, int root_fd, struct error *error)
{
    const struct collection collection = {run->uplink->arena, run->plan,   &run->edits,
                                          &run->record,       &run->patch, &run->merged};
    if (!collect_find_stale(&run->edits, root_fd))
        return 0;
    run->change = (struct checked_change){0};
    if (collect_again(&collection, root_fd, error) < 0)
        return -1;
    if (!stage_run_has_check(run))
        stage_run_note_change(run);
    return 0;
}

static int open_spares(struct stage_run *run, struct error *error)
{
    if (run->spares_fd >= 0 || !run->record.moves.count)
        return 0;
    const char *folder =
        mkdtemp(path_join(run->uplink->arena, run->plan->scratch, "spares-XXXXXX"));
    if (!folder || (run->spares_fd = directory_open(folder)) < 0)
        return fail_system(error, "cannot write in %s", run->plan->scratch);
    return 0;
}

int stage_run_plan_landing(struct stage_run *run, int root_fd, struct landing_spec *spec,
                           struct error *error)
{
    const struct application application = application_of(run);
    if (run->record.conflicts.count)
        return fail(error, REASON_APPLY_CONFLICT, "%s", stage_run_conflict_text(run));
    if (application_check(&application, error) < 0 || open_spares(run, error) < 0 ||
        application_plan(run->uplink->arena, &application, root_fd, run->spares_fd, false, spec,
                         error) < 0)
        return -1;
    list_each (edit, &run->edits) {
        struct staged_file *file = (struct staged_file *)staged_find(&spec->files, edit->path);
        if (file && !file->outside_patch)
            file->held = edit_after(edit);
    }
    return 0;
}

/* Also searches by the index at launch, since the host may have run `git rm` on a file. */
static struct strings find_host_edits(const struct stage_run *run, const struct git_worktree *now)
{
    struct arena *arena = run->uplink->arena;
    const char *workspace = run->plan->workspace;
    const struct git_worktree *then = &run->stage->worktree;
    struct strings changed = {0};
    host_edits_list(arena, now, workspace, &run->record, CHANGED_LISTED_MAX, &changed);
    if (!git_worktree_same(then, now))
        host_edits_list(arena, then, workspace, &run->record, CHANGED_LISTED_MAX, &changed);
    paths_sort_unique(&changed);
    return changed;
}

/* With reftables only git can tell the branch, so git_run_host_branches replaces both names. */
static int check_branch(const struct stage_run *run, const char *now, struct error *error)
{
    const char *at_launch = run->record.branch;
    if (git_run_host_branches(run->git_run, &at_launch, &now, error) < 0)
        return -1;
    const char *switched = host_branch_change(run->uplink->arena, at_launch, now);
    if (!switched)
        return 0;
    return fail(error, REASON_APPLY_CONFLICT, "%s; to land it there: tallybox apply %s", switched,
                run_id_short(run->plan->context.run_id));
}

/* `changed` gets the tracked files outside the patch that the host has edited since the check. */
static int look_at_host(const struct stage_run *run, struct strings *changed, struct error *error)
{
    scoped(arena) struct arena arena = {0};
    if (!run->record.files.count)
        return 0;
    const struct git_worktree now =
        git_worktree_read(&arena, run->plan->workspace, run->plan->home);
    if (stage_run_has_check(run))
        *changed = find_host_edits(run, &now);
    return check_branch(run, now.branch, error);
}

static int repeat_check(struct stage_run *run, const char *changed)
{
    uplink_notice(run->uplink, "the host changed %s, so the check runs again", changed);
    run->rechecked = true;
    return 1;
}

/* Returns as prepare_landing does. Only a check's view merges a patch that has a check. */
static int catch_up(struct stage_run *run, bool may_recheck, int root_fd, struct error *error)
{
    if (!stage_run_has_check(run))
        return stage_run_merge(run, root_fd, error);
    const char *stale = collect_find_stale(&run->edits, root_fd);
    if (!stale)
        return 0;
    if (may_recheck)
        return repeat_check(run, stale);
    struct arena *arena = run->uplink->arena;
    const char *check = text_shell_command(arena, &run->plan->contract->accept->command);
    return fail(error, REASON_APPLY_CONFLICT,
                "the host changed %s again after the last check; to merge and check it once more: "
                "tallybox apply --accept %s %s",
                stale, text_shell_word(arena, check), run_id_short(run->plan->context.run_id));
}

/* The search takes any missing file for changed if its directory is, though it may be long gone. */
static void note_unchecked(struct stage_run *run, const struct strings *changed)
{
    struct strings *noted = &run->record.changed_since_check;
    list_each (path, changed)
        if (workspace_has(run->host_fd, *path) || node_find(run->view.base->top.children, *path))
            list_add(run->uplink->arena, noted, *path);
    if (noted->count)
        uplink_notice(run->uplink, "the host has changed %s%s since the last check",
                      noted->items[0], noted->count > 1 ? " and more" : "");
}

/* Returns 1 if the check must run again, 0 if the landing is prepared, and -1 with an error. */
static int prepare_landing(struct stage_run *run, bool may_recheck, struct pending_landing *pending,
                           struct error *error)
{
    const struct plan *plan = run->plan;
    const struct application application = application_of(run);
    struct landing_spec spec;
    struct strings changed = {0};
    pending->workspace.uplink = run->uplink;
    if (locked_workspace_open(&pending->workspace, plan->workspace, plan->context.places->state,
                              LOCK_EX, error) < 0)
        return -1;
    const int caught_up = catch_up(run, may_recheck, pending->workspace.fd, error);
    if (caught_up != 0)
        return caught_up;
    if (look_at_host(run, &changed, error) < 0 ||
        stage_run_plan_landing(run, pending->workspace.fd, &spec, error) < 0)
        return -1;
    if (changed.count && may_recheck && !run->rechecked)
        return repeat_check(run, changed.items[0]);
    note_unchecked(run, &changed);
    spec.by_receipt = true;
    spec.named_receipt = plan->context.receipt_path;
    if (application_secure(&application, pending->workspace.fd, &spec.files, error) < 0)
        return -1;
    return landing_prepare(&pending->landing, &pending->workspace, &spec, error);
}

bool stage_run_prepare_landing(struct stage_run *run, bool may_recheck,
                               struct pending_landing *pending)
{
    struct error error;
    const int result = prepare_landing(run, may_recheck, pending, &error);
    if (result < 0)
        uplink_finding(run->uplink, error.reason, "the patch is kept, not applied: %s",
                       error.message);
    if (result != 0)
        locked_workspace_release(&pending->workspace);
    return result <= 0;
}
