#include "changes/stage.h"

#include "base/cpus.h"
#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "changes/classify.h"
#include "changes/collect.h"
#include "changes/host_edits.h"
#include "changes/kept.h"
#include "changes/moves.h"
#include "changes/review.h"

#include <inttypes.h>
#include <stdio.h>

/* In a run's directory: a later round's files, until they replace the earlier round's. */
#define NEXT_ROUND_NAME "next-round"

int stage_run_open(struct stage_run **opened, const struct uplink *uplink, const struct plan *plan,
                   const struct stage_plan *stage, const struct git_plan *git, struct error *error)
{
    struct stage_run *run = *opened = arena_new(uplink->arena, struct stage_run);
    *run = (struct stage_run){uplink, plan, stage, git, .host_fd = directory_open(plan->workspace)};
    run->view = (struct view){uplink, plan, stage, plan->staged, .fd = -1};
    if (run->host_fd < 0)
        return fail_errno(error, REASON_PATH_MISSING, "cannot open %s", plan->workspace);
    run->earlier = session_find(uplink, plan, stage);
    return stage_run_reopen(run, error);
}

int stage_run_reopen(struct stage_run *run, struct error *error)
{
    const char *source = run->has_kept ? run->plan->run_folder : run->earlier;
    /* The lock keeps `prune` and the rotation of ignored files away. */
    scoped(fd) int fd = source ? open(source, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    flock(fd, LOCK_SH | LOCK_NB);
    run->is_open = false;
    session_release(&run->session);
    if (session_open(&run->session, &run->view, source, error) < 0 ||
        view_build(&run->view, &run->session.change, false, error) < 0)
        return -1;
    run->since_us = run->session.since_us ?: run->view.since_us;
    run->is_open = true;
    return 0;
}

static void start_record(struct stage_run *run)
{
    git_scratch_release(&run->unpacked);
    buffer_release(&run->patch);
    run->record = (struct stage_record){
        .patch = path_join(run->uplink->arena, run->plan->run_folder, STAGE_PATCH_NAME),
        .workspace = run->plan->workspace,
        .branch = run->stage->worktree.branch,
        .copied = !run->view.overlay,
        .sha256_ids = run->stage->worktree.sha256_ids,
        .since_us = run->view.since_us,
    };
}

void stage_run_release(struct stage_run **run)
{
    if (!*run)
        return;
    view_close(&(*run)->view);
    session_release(&(*run)->session);
    git_scratch_release(&(*run)->unpacked);
    fd_release(&(*run)->host_fd);
    buffer_release(&(*run)->patch);
    *run = NULL;
}

/* A closed directory with a write grant inside is left out; stage_plan_allows has enforced it. */
static void record_closed(struct stage_run *run)
{
    const struct plan *plan = run->plan;
    list_each (closed, &run->stage->closed) {
        bool opened = false;
        list_each (grant, &plan->authority.grants)
            opened = opened || (grant->access == ACCESS_WRITE && path_below(grant->path, *closed));
        if (!opened)
            list_add(run->uplink->arena, &run->record.closed,
                     path_relative(*closed, plan->workspace));
    }
}

/* Ignored files share a single notice, since a build leaves many of them. */
static void notice_left_out(const struct stage_run *run)
{
    scoped(buffer) struct buffer names = {0};
    uint64_t ignored = 0;
    uint64_t others = 0;
    list_each (item, &run->record.left_out) {
        if (!text_equal(item->kind, "ignored")) {
            if (others++ < NOTICED_MAX)
                uplink_notice(run->uplink, "the patch cannot carry %s as it is: %s", item->path,
                              left_out_text(item->kind));
        } else if (ignored++ < NOTICED_MAX) {
            buffer_append_text(&names, names.size ? ", " : "");
            text_append_shell_word(&names, item->path);
        }
    }
    others = ignored ? others : run->record.left_out_count;
    if (others > NOTICED_MAX)
        uplink_notice(run->uplink, "and %" PRIu64 " more; see the receipt's stage.left_out",
                      others - NOTICED_MAX);
    if (ignored)
        uplink_notice(run->uplink,
                      "git ignores %s%s, so what the run wrote there is kept and does not "
                      "land; to land it: tallybox apply --ignored %s",
                      names.data, ignored > NOTICED_MAX ? " and more" : "",
                      ignored == 1 ? names.data : ".");
}

static void notice_results(const struct stage_run *run)
{
    size_t noticed = 0;
    notice_left_out(run);
    list_each (move, &run->record.moves)
        if (move_sets_aside(move) && noticed++ < NOTICED_MAX)
            uplink_notice(run->uplink, "your %s is in the patch's way, so landing moves it to %s",
                          move->from, move->to);
    noticed = 0;
    list_each (file, &run->record.files)
        if (file->host_changed && noticed++ < NOTICED_MAX)
            uplink_notice(run->uplink,
                          "the host changed %s during the run, so the patch will not be applied",
                          file->path);
}

struct inspection {
    struct arena arena;
    struct tree *tree;
    struct differences differences;
    bool classified;
    const char *forbidden;
};

static void inspection_release(struct inspection *inspection)
{
    tree_release(&inspection->tree);
    arena_release(&inspection->arena);
}

/* Makes the changed files readable again. No process of the run is left to race with this. */
static int open_files(const struct stage_run *run, const struct differences *differences,
                      struct error *error)
{
    list_each (each, &differences->by_path) {
        const mode_t mode = (*each)->after ? (*each)->after->stamp.mode : 0;
        if (S_ISREG(mode) && !(mode & S_IRUSR) &&
            fchmodat(run->view.fd, (*each)->path, (mode | S_IRUSR) & ALLPERMS, 0) < 0)
            return fail_system(error, "cannot open the staged %s", (*each)->path);
    }
    return 0;
}

static int save(struct stage_run *run, struct inspection *inspection, struct error *error)
{
    const struct plan *plan = run->plan;
    struct arena *arena = run->uplink->arena;
    struct differences *differences = &inspection->differences;
    const struct ignore_spec spec = {plan, run->git, differences, run->host_fd, run->view.fd};
    if (!(inspection->tree = view_scan(&run->view, error)) ||
        differences_find(&inspection->arena, run->view.base->top.children,
                         inspection->tree->top.children, NULL, differences, error) < 0 ||
        open_files(run, differences, error) < 0 ||
        classify_staged(&inspection->arena, &spec, run->stage, &inspection->forbidden, error) < 0)
        return -1;
    inspection->classified = true;
    run->record.moves = moves_find(arena, differences, plan->workspace, plan->context.run_id);
    if (collect_patch(arena, &spec, run->session.since_us ? run->since_us : UINT64_MAX,
                      &run->record, &run->patch, error) < 0)
        return -1;
    review_add_protected(arena, plan, run->stage, differences, &run->record);
    run->check_files = check_files_find(arena, plan, &run->record.files);
    run->record.digest = digest_bytes(buffer_text(&run->patch), run->patch.size);
    scoped(fd) int fd = directory_open(plan->run_folder);
    if (file_publish(fd, STAGE_PATCH_NAME, run->patch.data, run->patch.size, 0600,
                     PUBLISH_REPLACE) < 0)
        return fail_system(error, "cannot write %s", run->record.patch);
    return 0;
}

/* Keeps the run's own repositories. Fetching from one is safe: it obeys none of its hooks. */
static int keep_repositories(const struct stage_run *run, const char *parent)
{
    struct arena *arena = run->uplink->arena;
    const char *folder = path_join(arena, run->plan->run_folder, KEPT_REPOSITORIES_NAME);
    size_t noticed = 0;
    list_each (item, &run->record.left_out) {
        if (!text_equal(item->kind, "git_directory"))
            continue;
        const int kept = kept_store_folder(run->view.fd, item->path,
                                           path_join(arena, parent, KEPT_REPOSITORIES_NAME));
        if (kept < 0)
            return -1;
        if (kept && noticed++ < NOTICED_MAX)
            uplink_notice(run->uplink, "%s is kept; to get its commits: git fetch %s", item->path,
                          text_shell_word(arena, path_join(arena, folder, item->path)));
    }
    return 0;
}

/* Returns 1 if the run has ignored files, 0 if not, and -1 with errno set. */
static int keep_changed(struct stage_run *run, const struct inspection *inspection, bool pinned,
                        const char *session_id)
{
    const struct plan *plan = run->plan;
    const struct differences *differences = &inspection->differences;
    struct arena *arena = run->uplink->arena;
    const char *parent = plan->run_folder;
    if (run->has_kept)
        parent = path_join(arena, parent, NEXT_ROUND_NAME);
    const int ignored = kept_store(differences, 1U << FATE_IGNORED, run->view.fd,
                                   path_join(arena, parent, KEPT_IGNORED_NAME));
    const struct session_work work = {differences, &run->record.moves, run->since_us, ignored > 0,
                                      pinned};
    if (ignored < 0 || keep_repositories(run, parent) < 0 ||
        ((pinned || plan->contract->agent) && session_store(&work, run->view.fd, parent) < 0) ||
        (run->has_kept && session_replace(plan->run_folder, parent) < 0) ||
        (session_id && session_note(plan, run->stage, run->earlier, session_id) < 0))
        return -1;
    run->has_kept = true;
    if (ignored && !plan->context.own_test)
        kept_rotate(plan->context.places, plan->workspace, plan->context.run_id);
    return ignored;
}

/* The last resort, which needs no disk space. Some files may have been moved out already. */
static const char *keep_whole_copy(struct stage_run *run)
{
    const struct plan *plan = run->plan;
    const char *kept = path_join(run->uplink->arena, plan->run_folder, KEPT_COPY_NAME);
    fd_release(&run->view.fd);
    if (rename(plan->staged->folder, kept) < 0)
        return plan->staged->folder;
    return plan->run_folder;
}

static void judge(struct stage_run *run, const char *forbidden, bool ignored_any)
{
    const struct accept *accept = run->plan->contract->accept;
    if (forbidden)
        uplink_report(run->uplink, REASON_PROTECTED_PATH_CREATED,
                      "%s is protected or denied, and the run wrote it; the patch leaves it out",
                      forbidden);
    if (accept && accept->require_changes && !run->record.files.count)
        uplink_finding(run->uplink, REASON_NO_CHANGES,
                       "the patch is empty%s; to accept that, add --allow-no-changes",
                       ignored_any ? ", since git ignores all that the run changed" : "");
}

const struct stage_record *stage_run_collect(struct stage_run *run, const char *session_id)
{
    scoped(inspection) struct inspection inspection = {0};
    struct error error;
    if (!run->is_open)
        return run->has_record ? &run->record : NULL;
    run->is_open = false;
    start_record(run);
    if (!run->stage->state)
        session_id = NULL;
    else if (!session_id)
        session_id = run->plan->contract->agent->resume;
    const bool saved = save(run, &inspection, &error) == 0;
    int ignored = -1;
    run->has_record = saved;
    if (inspection.classified)
        ignored = keep_changed(run, &inspection, session_id || !saved, session_id);
    if (saved && ignored < 0)
        error_set_errno(&error, REASON_STAGE_UNSAVED, "cannot keep what the patch does not hold");
    const char *kept = path_join(&inspection.arena, run->plan->run_folder, KEPT_STAGE_NAME);
    if (ignored < 0)
        kept = keep_whole_copy(run);
    if (!saved || ignored < 0)
        uplink_report(run->uplink, REASON_STAGE_UNSAVED, "%sthe staged files are kept at %s: %s",
                      saved ? "" : "cannot make the patch, so ", kept, error.message);
    if (!saved)
        return NULL;
    record_closed(run);
    notice_results(run);
    judge(run, inspection.forbidden, ignored > 0);
    return &run->record;
}

void stage_run_hold_check_files(struct stage_run *run)
{
    list_each (path, &run->check_files.altered)
        list_add(run->uplink->arena, &run->record.review, (struct held_file){*path, HELD_CHECK});
}

static struct application application_of(const struct stage_run *run)
{
    const struct plan *plan = run->plan;
    return (struct application){&run->record,         &run->patch,     plan->run_folder,
                                plan->context.places, plan->workspace, .reverse = false};
}

int stage_run_plan_landing(struct stage_run *run, int root_fd, struct landing_spec *spec,
                           struct error *error)
{
    const struct application application = application_of(run);
    if (!run->unpacked && application_unpack(&application, run->host_fd, run->plan->scratch,
                                             &run->unpacked, error) < 0)
        return -1;
    return application_plan(run->uplink->arena, &application, root_fd, run->unpacked, false, spec,
                            error);
}

struct host_search {
    struct arena arena;
    const struct stage_run *run;
    const char *changed; /* a tracked file outside the patch, or NULL */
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
    search->changed = host_edit_find(&search->arena, &now, workspace, &run->record);
    if (!search->changed && !git_worktree_same(then, &now))
        search->changed = host_edit_find(&search->arena, then, workspace, &run->record);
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
                run->plan->context.run_id);
}

/* The search takes about as long as git takes to unpack the patch, so they run side by side. */
static int plan_and_search(struct stage_run *run, int root_fd, struct landing_spec *spec,
                           const char **changed, struct error *error)
{
    struct host_search search = {.run = run};
    pthread_t thread;
    const bool apart = thread_start_elsewhere(&thread, find_host_change, &search) == 0;
    int result = stage_run_plan_landing(run, root_fd, spec, error);
    if (apart)
        pthread_join(thread, NULL);
    else
        find_host_change(&search);
    *changed = arena_text(run->uplink->arena, search.changed);
    if (run->record.files.count && check_branch(run, search.branch, error) < 0)
        result = -1;
    arena_release(&search.arena);
    return result;
}

/* Returns 1 if the check must run again, 0 if the landing is prepared, and -1 with an error. */
static int prepare_landing(struct stage_run *run, bool may_recheck, struct pending_landing *pending,
                           struct error *error)
{
    const struct plan *plan = run->plan;
    const struct application application = application_of(run);
    struct landing_spec spec;
    const char *changed;
    pending->workspace.uplink = run->uplink;
    if (locked_workspace_open(&pending->workspace, plan->workspace, plan->context.places->state,
                              LOCK_EX, error) < 0 ||
        plan_and_search(run, pending->workspace.fd, &spec, &changed, error) < 0)
        return -1;
    if (changed && may_recheck) {
        uplink_notice(run->uplink, "the host changed %s, so the check runs again", changed);
        return 1;
    }
    if (changed)
        return fail(error, REASON_APPLY_CONFLICT, "the host changed %s meanwhile", changed);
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
