#include "changes/stage.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "changes/applied.h"
#include "changes/classify.h"
#include "changes/kept.h"
#include "changes/layer.h"
#include "changes/moves.h"
#include "changes/reconcile.h"
#include "changes/restamp.h"
#include "changes/review.h"
#include "receipt/proof.h"

#include <inttypes.h>
#include <stdio.h>

/* In a run's directory: a later round's files, until they replace the earlier round's. */
#define NEXT_ROUND_NAME "next-round"

int stage_run_open(struct stage_run **opened, const struct uplink *uplink, const struct plan *plan,
                   const struct stage_plan *stage, const struct git_plan *git, struct error *error)
{
    struct stage_run *run = *opened = arena_new(uplink->arena, struct stage_run);
    *run = (struct stage_run){
        uplink, plan, stage, git, .host_fd = directory_open(plan->workspace), .spares_fd = -1};
    run->view = (struct view){uplink, plan, stage, plan->staged, .fd = -1};
    if (run->host_fd < 0)
        return fail_errno(error, REASON_PATH_MISSING, "cannot open %s", plan->workspace);
    restamp_indexes(git, &run->view);
    run->earlier = session_find(uplink, plan, stage);
    run->builds_on = session_unlanded(uplink->arena, run->earlier, PROOF_EARLIER_MAX);
    return stage_run_reopen(run, error);
}

void stage_run_use_git(struct stage_run *run, struct git_run *git)
{
    run->git_run = git;
    if (run->earlier && applied_state(run->earlier) == APPLIED_NONE)
        git_run_carry(git, run->earlier);
}

static int start_view(void *owner, const struct view *view, struct error *error)
{
    struct stage_run *run = owner;
    scoped(ignorer) struct ignorer *ignorer = ignorer_for_tree(run->plan, run->git, run->host_fd);
    baseline_take(&run->baseline, view, ignorer);
    if (!run->session.earlier)
        return 0;
    if (reconcile_session(&run->session, view, ignorer, error) < 0)
        return -1;
    list_add_all(run->uplink->arena, &run->merged, &run->session.merged);
    paths_sort_unique(&run->merged);
    size_t noticed = 0;
    list_each (path, &run->session.conflicts)
        if (noticed++ < NOTICED_MAX)
            uplink_notice(run->uplink,
                          "your edit of %s conflicts with the agent's earlier one, which leaves it "
                          "to the agent to resolve",
                          *path);
    return 0;
}

int stage_run_reopen(struct stage_run *run, struct error *error)
{
    const char *source = run->has_kept ? run->plan->run_folder : run->earlier;
    /* The lock keeps `prune` and the rotation of ignored files away. */
    scoped(fd) int fd = source ? open(source, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    flock(fd, LOCK_SH | LOCK_NB);
    run->is_open = false;
    session_release(&run->session);
    if (session_open(&run->session, &run->view, source, error) < 0)
        return -1;
    run->session.change.make = start_view;
    run->session.change.owner = run;
    if (view_build(&run->view, &run->session.change, false, error) < 0)
        return -1;
    run->is_open = true;
    return 0;
}

static void start_record(struct stage_run *run)
{
    fd_release(&run->spares_fd);
    buffer_release(&run->patch);
    edits_release(&run->edits);
    run->rechecked = run->change_is_due = false;
    run->change = (struct checked_change){0};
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
    fd_release(&(*run)->spares_fd);
    fd_release(&(*run)->host_fd);
    buffer_release(&(*run)->patch);
    edits_release(&(*run)->edits);
    baseline_release(&(*run)->baseline);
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
    bool in_layer = false; /* a part of what a set-up installs is of no use on the host */
    list_each (item, &run->record.left_out) {
        if (!text_equal(item->kind, "ignored")) {
            if (others++ < NOTICED_MAX)
                uplink_notice(run->uplink, "the patch cannot carry %s as it is: %s", item->path,
                              left_out_text(item->kind));
        } else if (layer_top_length(run->stage->layer, item->path)) {
            in_layer = true;
        } else if (ignored++ < NOTICED_MAX) {
            buffer_append_text(&names, names.size ? ", " : "");
            text_append_shell_word(&names, item->path);
        }
    }
    others = ignored || in_layer ? others : run->record.left_out_count;
    if (others > NOTICED_MAX)
        uplink_notice(run->uplink, "and %" PRIu64 " more; see the receipt's stage.left_out",
                      others - NOTICED_MAX);
    if (ignored)
        uplink_notice(run->uplink,
                      "git ignores %s%s, so what the run wrote there is kept and does not "
                      "land; to land it: tallybox apply --ignored %s %s",
                      names.data, ignored > NOTICED_MAX ? " and more" : "",
                      ignored == 1 ? names.data : ".", run_id_short(run->plan->context.run_id));
}

bool stage_run_has_check(const struct stage_run *run)
{
    const struct accept *accept = run->plan->contract->accept;
    return accept && accept->command.count;
}

/* A command that resolves a conflict in that file, and loses neither side's work. */
static const char *way_on(const struct stage_run *run, const char *path)
{
    struct arena *arena = run->uplink->arena;
    const char *id = run_id_short(run->plan->context.run_id);
    const char *word = text_shell_word(arena, path);
    if (run->plan->contract->agent && !run->plan->contract->agent->wrapped)
        return arena_printf(
            arena, "to have it resolved: tallybox task --continue --run %s %s", id,
            text_shell_word(arena, arena_printf(arena, "Resolve the conflict in %s.", path)));
    return arena_printf(arena,
                        "read the run's edit with `tallybox diff --only %s %s`, and land the rest "
                        "with `tallybox apply --exclude %s %s`",
                        word, id, word, id);
}

const char *stage_run_conflict_text(const struct stage_run *run)
{
    const struct strings *conflicts = &run->record.conflicts;
    const char *more = "";
    if (conflicts->count > 1)
        more = arena_printf(run->uplink->arena, " and %zu more", conflicts->count - 1);
    return arena_printf(run->uplink->arena,
                        "you and the run both changed %s%s, and the edits cannot be merged; %s",
                        conflicts->items[0], more, way_on(run, conflicts->items[0]));
}

static void notice_results(const struct stage_run *run)
{
    size_t noticed = 0;
    notice_left_out(run);
    list_each (move, &run->record.moves)
        if (move_sets_aside(move) && noticed++ < NOTICED_MAX)
            uplink_notice(run->uplink, "your %s is in the patch's way, so landing moves it to %s",
                          move->from, move->to);
    /* Otherwise the check or the landing fails, and says the same. */
    if (run->record.conflicts.count && run->plan->contract->stage != STAGE_APPLY &&
        !stage_run_has_check(run))
        uplink_notice(run->uplink, "%s", stage_run_conflict_text(run));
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
    session_hold_back(&run->session, differences);
    inspection->classified = true;
    run->record.moves = moves_find(arena, differences, plan->workspace, plan->context.run_id);
    const struct collection collection = {arena,        plan,        &run->edits,
                                          &run->record, &run->patch, &run->merged};
    if (collect_patch(&collection, &spec, &run->baseline, run->git_run, error) < 0)
        return -1;
    run->change_is_due = stage_run_has_check(run) && plan->contract->accept->on == ON_TREE;
    if (!run->change_is_due)
        stage_run_note_change(run);
    review_add_protected(arena, plan, run->stage, differences, &run->record);
    run->check_files = check_files_find(arena, plan, &run->record.files);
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
    const struct session_work work = {
        differences,        &run->record.moves, run->has_record ? &run->edits : NULL,
        run->view.since_us, ignored > 0,        pinned};
    if (ignored < 0 || keep_repositories(run, parent) < 0 ||
        ((pinned || plan->contract->agent) &&
         session_store(&run->session, &work, run->view.fd, parent) < 0) ||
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

/* Lists each conflict that the view began with, and that is still there. Gives the first. */
static const char *mark_unresolved(struct stage_run *run)
{
    const char *first = NULL;
    list_each (edit, &run->edits) {
        const bool is_beside = !edit->base.version.mode && strstr(edit->path, CONFLICT_SUFFIX);
        if (edit->dropped || (!is_beside && (!merge_has_marker(&edit->own.bytes) ||
                                             merge_has_marker(&edit->base.bytes))))
            continue;
        ((struct staged_file *)staged_find(&run->record.files, edit->path))->host_changed = true;
        list_add(run->uplink->arena, &run->record.conflicts, edit->path);
        first = first ?: edit->path;
    }
    paths_sort_unique(&run->record.conflicts);
    struct strings merged = {0};
    list_each (path, &run->record.merged)
        if (!paths_contain(&run->record.conflicts, *path))
            list_add(run->uplink->arena, &merged, *path);
    run->record.merged = merged;
    return first;
}

static void judge(struct stage_run *run, const char *forbidden, bool ignored_any)
{
    const struct accept *accept = run->plan->contract->accept;
    if (forbidden)
        uplink_report(run->uplink, REASON_PROTECTED_PATH_CREATED,
                      "%s is protected or denied, and the run wrote it; the patch leaves it out",
                      forbidden);
    const char *unresolved = run->session.earlier ? mark_unresolved(run) : NULL;
    if (unresolved)
        uplink_report(run->uplink, REASON_APPLY_CONFLICT,
                      "the agent has not resolved the conflict with your edit in %s; %s",
                      unresolved, way_on(run, unresolved));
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
