#include "client/apply.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "changes/files.h"
#include "changes/host_edits.h"
#include "changes/kept.h"
#include "changes/part.h"
#include "client/apply_check.h"
#include "client/apply_script.h"

enum {
    CHECKS_MAX = 3,
    NEEDS_CHECK = 1,
};

struct applier {
    const struct saved_run *run;
    const struct apply_request *request;
    struct application application;
    struct apply_result *result;
    unsigned checks;
    struct saved_run check;      /* the latest */
    struct staged_files checked; /* what that one was given */
    struct buffer script;        /* for the next */
};

static void applier_release(struct applier *applier)
{
    saved_run_release(&applier->check);
    buffer_release(&applier->script);
}

static bool is_own_workspace(const struct saved_run *run, const char *workspace)
{
    return text_equal(workspace, run->stage.workspace) &&
           access(path_join(run->arena, run->folder, RECEIPT_NAME), F_OK) == 0;
}

struct host_change {
    const char *text; /* for people; NULL if nothing has changed */
    bool is_branch;
};

/* What else has changed since the run. File times count only in the run's own workspace. */
static struct host_change other_change(const struct saved_run *run, const char *workspace)
{
    struct arena *arena = run->arena;
    const struct git_worktree now = git_worktree_read(arena, workspace, run->places.home);
    const char *base = saved_run_base(run);
    const bool is_own = is_own_workspace(run, workspace);
    if (is_own && json_get(json_get(run->predicate, "stage"), "branch")) {
        const char *switched = host_branch_change(arena, run->stage.branch, now.branch);
        if (switched)
            return (struct host_change){switched, true};
    }
    const char *changed = is_own ? host_edit_find(arena, &now, workspace, &run->stage) : NULL;
    const char *text = NULL;
    if (changed)
        text = arena_printf(arena, "%s has changed since the run saw it", changed);
    else if (base && now.head && !text_equal(base, now.head))
        text = arena_printf(arena, "HEAD is not %.12s, where the run began", base);
    return (struct host_change){text, false};
}

static int fail_switched(const struct applier *applier, const char *text, struct error *error)
{
    return fail(error, REASON_APPLY_CONFLICT, "%s; to land it all the same: tallybox apply %s%s",
                text, selection_flags(applier->run->arena, &applier->request->selection),
                run_id_short(applier->run->id));
}

static int check_again(const struct applier *applier, const char *cause)
{
    if (!applier->request->quiet)
        print_message("%s, so the check runs again", cause);
    return NEEDS_CHECK;
}

static int judge_unchecked(const struct applier *applier, const struct part_plan *plan,
                           struct error *error)
{
    const struct apply_request *request = applier->request;
    if (request->accept)
        return NEEDS_CHECK;
    if (request->reverse || (!plan->found.files.count && !request->strict))
        return 0;
    const struct host_change other = other_change(applier->run, request->workspace);
    if (request->strict && other.is_branch)
        return fail_switched(applier, other.text, error);
    const char *text = other.text;
    if (!text && plan->found.merged.count && request->strict)
        text = arena_printf(applier->run->arena, "%s has changed since the run saw it",
                            plan->found.merged.items[0]);
    if (!text || !applier->run->stage.files.count)
        return 0;
    if (!request->strict) {
        print_message("warning: %s, so check the result again", text);
        return 0;
    }
    return check_again(applier, text);
}

/*
 * The files that land are always those that were checked. A host that keeps saving other files
 * gets one repeat, and then a warning.
 */
static int judge_checked(const struct applier *applier, const struct part_plan *plan,
                         struct error *error)
{
    const char *edited = apply_check_difference(&applier->checked, &plan->spec.files);
    if (edited && applier->checks == CHECKS_MAX)
        return fail(error, REASON_APPLY_CONFLICT,
                    "%s changed on the host during each of %d checks, so nothing has landed",
                    edited, CHECKS_MAX);
    if (edited)
        return check_again(applier,
                           arena_printf(applier->run->arena, "the host changed %s", edited));
    if (apply_check_judge(&applier->check, applier->request, &plan->spec.files, error) < 0)
        return -1;
    const struct host_change other = other_change(&applier->check, applier->request->workspace);
    if (other.is_branch)
        return fail_switched(applier, other.text, error);
    if (other.text && applier->checks == 1)
        return check_again(applier, other.text);
    if (other.text)
        print_message("warning: %s, also after a second check", other.text);
    applier->result->check_id = arena_text(applier->run->arena, applier->check.id);
    return 0;
}

static int prepare_check(struct applier *applier, const struct locked_workspace *workspace,
                         const struct landing_spec *spec, struct error *error)
{
    applier->checked = spec->files;
    buffer_release(&applier->script);
    if (landing_check(workspace, spec, error) < 0)
        return -1;
    if (landing_script(spec, workspace, &applier->script) < 0)
        return fail_system(error, "cannot read the files that are to land");
    return NEEDS_CHECK;
}

/* The commits are compared with all that is in place afterwards, so `tree` gets earlier parts. */
static int gather_landed(struct arena *arena, const struct part_plan *plan, int workspace_fd,
                         struct staged_files *files)
{
    list_add_all(arena, files, &plan->found.files);
    list_each (step, &plan->rest.steps) {
        const char *path = step->file->path;
        struct file_version now;
        if (staged_find(&plan->found.files, path))
            continue;
        list_add(arena, files, *step->file);
        if (plan->found.files.count && step->file->after.mode &&
            (staged_version(workspace_fd, path, &now) < 0 ||
             (now.mode && staged_copy(workspace_fd, plan->spec.source_fd, path, &now) < 0)))
            return -1;
    }
    staged_sort(files);
    return 0;
}

static int check_commits(const struct applier *applier, const struct part_plan *plan,
                         const struct locked_workspace *workspace, struct error *error)
{
    const struct saved_run *run = applier->run;
    const cJSON *acceptance = json_get(run->predicate, "acceptance");
    const bool tree_was_judged =
        run->staged || (cJSON_IsObject(acceptance) && !json_text_is(acceptance, "on", "commit"));
    struct staged_files files = {0};
    /* Only the run's own look at its tree saw the files that it never added to git. */
    if (tree_was_judged && !run->staged && json_get_flag(json_get(run->predicate, "git"), "dirty"))
        return fail(error, REASON_APPLY_CONFLICT,
                    "cannot adopt the commits: they are not all that was checked");
    if (gather_landed(run->arena, plan, workspace->fd, &files) < 0)
        return fail_system(error, "cannot read the files that have landed");
    const char *tree = path_join(run->arena, plan->found.unpacked->folder, "tree");
    if (commits_check(applier->request->commits, workspace, tree_was_judged ? &files : NULL,
                      plan->found.files.count ? tree : NULL, error) < 0)
        return fail_wrap(error, error->reason, "cannot adopt the commits");
    return 0;
}

static int land_ignored(const struct applier *applier, struct locked_workspace *workspace,
                        struct error *error)
{
    const struct selection *selection = &applier->request->selection;
    if (!selection->ignored.count)
        return 0;
    const ptrdiff_t count = kept_land(&applier->application, workspace, &selection->ignored,
                                      &selection->excluded, error);
    if (count < 0)
        return fail_wrap(error, error->reason, "%s",
                         applier->request->reverse
                             ? "cannot take the ignored files back"
                             : "the patch is in place, but the ignored files are not");
    applier->result->ignored = (size_t)count;
    return 0;
}

static int land_patch(const struct applier *applier, const struct part_plan *plan,
                      struct locked_workspace *workspace, struct error *error)
{
    const struct commits *commits = applier->request->commits;
    const struct division *division = &plan->division;
    struct apply_result *result = applier->result;
    result->already = part_plan_is_empty(plan);
    if ((!result->already &&
         application_secure(&applier->application, workspace->fd, &plan->spec.files, error) < 0) ||
        landing_run(workspace, &plan->spec, error) < 0)
        return -1;
    result->state = plan->rest.state;
    result->files = division->taken.files.count;
    if (plan->repeats && !result->already)
        result->files = plan->found.files.count;
    result->left = division->left.files.count + division->left.moves.count;
    result->merged = plan->found.merged;
    result->moves = plan->spec.moves;
    if (commits && commits_adopt(commits, workspace, error) < 0)
        return fail_wrap(error, error->reason, "the files are in place, but the commits are not");
    return 0;
}

/* A follow-up's patch holds its earlier run's work, so it clashes if that has landed since. */
static void advise_on_conflict(const struct saved_run *run, struct error *error)
{
    const char *earlier = json_get_text(json_get(run->predicate, "agent"), "continues");
    struct stat began;
    struct stat landed;
    if (earlier && stat(path_join(run->arena, run->folder, CONTRACT_NAME), &began) == 0 &&
        stat(arena_printf(run->arena, "%s/%s/" APPLIED_NAME, run->places.runs, earlier), &landed) ==
            0 &&
        staged_changed_since(&landed, (uint64_t)began.st_mtim.tv_sec * 1000000 +
                                          (uint64_t)began.st_mtim.tv_nsec / 1000))
        error_set(error, error->reason,
                  "this patch also holds the work of run %s, which has landed since; take that "
                  "back first: tallybox apply --reverse %s",
                  run_id_short(earlier), run_id_short(earlier));
    else if (saved_run_is_task(run->predicate))
        error_set(
            error, error->reason,
            "%s; or have the agent merge them: tallybox task --continue --run %s '" RESOLVE_PROMPT
            "'",
            error->message, run_id_short(run->id));
}

static int plan_part(const struct applier *applier, const struct locked_workspace *workspace,
                     struct part_plan *plan, struct error *error)
{
    const struct saved_run *run = applier->run;
    const struct apply_request *request = applier->request;
    const struct part_request part = {&applier->application, &request->selection, workspace,
                                      run_id_short(run->id), saved_run_base(run)};
    const int result = part_plan_make(run->arena, &part, plan, error);
    applier->result->conflicts = plan->found.conflicts;
    if (result == -1 && error->reason == REASON_REVIEW_REQUIRED && request->accept)
        error_set(error, error->reason, "%s; keep --accept too", error->message);
    if (result == -1 && error->reason == REASON_APPLY_CONFLICT && plan->found.conflicts.count &&
        !request->reverse && cJSON_IsObject(json_get(run->predicate, "agent")))
        advise_on_conflict(run, error);
    return result;
}

/*
 * Returns NEEDS_CHECK, with the workspace unlocked again, in place of landing. Ignored files may
 * lie in what the patch moves, so they come after it and go before it.
 */
static int try_to_land(struct applier *applier, struct error *error)
{
    const struct apply_request *request = applier->request;
    scoped(locked_workspace) struct locked_workspace workspace = {0};
    scoped(part_plan) struct part_plan plan = {0};
    if (locked_workspace_open(&workspace, request->workspace, applier->run->places.state, LOCK_EX,
                              error) < 0)
        return -1;
    if (workspace.recovery)
        print_message("%s an apply that was cut short", workspace.recovery);
    if (request->reverse &&
        (selection_check_paths(&request->selection, &applier->run->stage, error) < 0 ||
         land_ignored(applier, &workspace, error) < 0))
        return -1;
    int result = plan_part(applier, &workspace, &plan, error);
    if (result == 0 && request->commits)
        result = check_commits(applier, &plan, &workspace, error);
    if (result == 0 && applier->checks)
        result = judge_checked(applier, &plan, error);
    else if (result == 0)
        result = judge_unchecked(applier, &plan, error);
    if (result == NEEDS_CHECK)
        return prepare_check(applier, &workspace, &plan.spec, error);
    if (result < 0)
        return result;
    if (land_patch(applier, &plan, &workspace, error) < 0)
        return -1;
    return request->reverse ? 0 : land_ignored(applier, &workspace, error);
}

int apply_saved_run(const struct saved_run *run, const struct apply_request *request,
                    struct apply_result *result, struct error *error)
{
    scoped(applier) struct applier applier = {run,
                                              request,
                                              {&run->stage, &run->patch, run->folder, &run->places,
                                               request->workspace, .reverse = request->reverse},
                                              .result = result};
    *result = (struct apply_result){0};
    if (request->selection.ignored.count &&
        kept_check(&applier.application, &request->selection.ignored, error) < 0)
        return EXIT_NOT_APPLIED;
    int landed;
    while ((landed = try_to_land(&applier, error)) == NEEDS_CHECK) {
        saved_run_release(&applier.check);
        applier.check = (struct saved_run){.arena = run->arena, .places = run->places};
        applier.checks++;
        if (apply_check_run(run, request, &applier.script, &applier.check, error) < 0)
            return EXIT_NOT_APPLIED;
    }
    if (landed < 0 && request->reverse && result->ignored)
        error_wrap(error, error->reason, "the ignored files were taken back, but not the patch");
    if (landed == PATCH_DAMAGED)
        return EXIT_UNTRUSTED;
    return landed < 0 ? EXIT_NOT_APPLIED : 0;
}
