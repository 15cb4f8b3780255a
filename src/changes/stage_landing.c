/* The part of stage.h that keeps a patch in step with the host's files, and prepares its landing.
 */
#include "changes/stage.h"

#include "base/cpus.h"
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
    git_scratch_release(&run->unpacked);
    run->change = (struct checked_change){0};
    if (collect_again(&collection, root_fd, error) < 0)
        return -1;
    if (!stage_run_has_check(run))
        stage_run_note_change(run);
    return 0;
}

int stage_run_plan_landing(struct stage_run *run, int root_fd, struct landing_spec *spec,
                           struct error *error)
{
    const struct application application = application_of(run);
    if (run->record.conflicts.count)
        return fail(error, REASON_APPLY_CONFLICT, "%s", stage_run_conflict_text(run));
    if (!run->unpacked &&
        application_unpack(&application, root_fd, run->plan->scratch, &run->unpacked, error) < 0)
        return -1;
    return application_plan(run->uplink->arena, &application, root_fd, run->unpacked, false, spec,
                            error);
}

struct host_search {
    struct arena arena;
    const struct stage_run *run;
    struct strings changed; /* tracked files outside the patch */
    const char *branch;
};

/* Also searches by the index at launch, since the host may have run `git rm` on a file. */
static void *find_host_change(void *argument)
{
    struct host_search *search = argument;
    const struct stage_run *run = search->run;
    const char *workspace = run->plan->workspace;
    if (!run->record.files.count)
        return NULL;
    const struct git_worktree *then = &run->stage->worktree;
    const struct git_worktree now = git_worktree_read(&search->arena, workspace, run->plan->home);
    search->branch = now.branch;
    if (!stage_run_has_check(run))
        return NULL;
    host_edits_list(&search->arena, &now, workspace, &run->record, CHANGED_LISTED_MAX,
                    &search->changed);
    if (!git_worktree_same(then, &now))
        host_edits_list(&search->arena, then, workspace, &run->record, CHANGED_LISTED_MAX,
                        &search->changed);
    paths_sort_unique(&search->changed);
    return NULL;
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

/* The search takes about as long as git takes to unpack the patch, so they run side by side. */
static int plan_and_search(struct stage_run *run, int root_fd, struct landing_spec *spec,
                           struct strings *changed, struct error *error)
{
    struct host_search search = {.run = run};
    pthread_t thread;
    const bool apart = thread_start_elsewhere(&thread, find_host_change, &search) == 0;
    int result = stage_run_plan_landing(run, root_fd, spec, error);
    if (apart)
        pthread_join(thread, NULL);
    else
        find_host_change(&search);
    list_each (path, &search.changed)
        list_add(run->uplink->arena, changed, arena_text(run->uplink->arena, *path));
    if (run->record.files.count && check_branch(run, search.branch, error) < 0)
        result = -1;
    arena_release(&search.arena);
    return result;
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
    if (plan_and_search(run, pending->workspace.fd, &spec, &changed, error) < 0)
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
