#include "changes/part.h"

#include "base/file.h"
#include "base/lists.h"
#include "base/path.h"
#include "base/text.h"
#include "changes/moves.h"
#include "changes/review.h"

enum {
    CONFLICTS_NAMED_MAX = 5
};

static bool has_move(const struct staged_moves *moves, const struct staged_move *move)
{
    return list_find(moves, move, staged_compare_sources);
}

static bool is_empty(const struct part *part)
{
    return !part->files.count && !part->moves.count;
}

/* What of the record has landed, or else what has not. */
static struct part part_by_state(struct arena *arena, const struct stage_record *record,
                                 const struct applied *applied, bool landed)
{
    struct part part = {0};
    list_each (file, &record->files)
        if ((applied_find(applied, file->path) != NULL) == landed)
            list_add(arena, &part.files, *file);
    list_each (move, &record->moves)
        if (has_move(&applied->left_moves, move) != landed)
            list_add(arena, &part.moves, *move);
    return part;
}

/* A later `apply --ignored` leaves the patch alone, unless another flag names some of its rest. */
static bool wants_only_ignored(const struct selection *selection, const struct applied *earlier,
                               const struct part *open)
{
    list_each (file, &open->files)
        if (staged_covers(&selection->written, file->path))
            return false;
    return selection->ignored.count && !selection->only.count && earlier->state != APPLIED_NONE;
}

/* The commands in the message get the selection, or following them would land more. */
static int check_review(struct arena *arena, const struct part_request *request,
                        const struct part *taken, struct error *error)
{
    const struct selection *selection = request->selection;
    const struct held_files held =
        selection_unnamed(arena, selection, &request->application->record->review, taken);
    if (!held.count)
        return 0;
    const char *end = arena_printf(arena, "%s`", request->run_name);
    return fail(error, REASON_REVIEW_REQUIRED, "%s",
                text_replace(arena, review_message(arena, &held, request->run_name), end,
                             arena_printf(arena, "%s%s", selection_flags(arena, selection), end)));
}

static int divide(struct arena *arena, const struct part_request *request, struct part_plan *plan,
                  struct error *error)
{
    const struct application *application = request->application;
    const struct stage_record *record = application->record;
    const struct selection *selection = request->selection;
    const bool reverse = application->reverse;
    const bool has_record = plan->earlier.state != APPLIED_NONE;
    struct division *division = &plan->division;
    /* With no record, a reversal takes back whatever it finds, as after a plain `git apply`. */
    const struct part open = part_by_state(arena, record, &plan->earlier, reverse && has_record);
    if (selection_check_paths(selection, record, error) < 0)
        return -1;
    if (!reverse && wants_only_ignored(selection, &plan->earlier, &open))
        division->left = open;
    else
        *division = selection_divide(arena, selection, &open, reverse);
    if (!reverse && check_review(arena, request, &division->taken, error) < 0)
        return -1;
    plan->repeats = !reverse && has_record && is_empty(&division->taken);
    if (!plan->repeats)
        return selection_check_ties(selection, division, application, plan->scratch, error);
    const struct part landed = part_by_state(arena, record, &plan->earlier, true);
    if (!selection->ignored.count)
        division->taken = selection_divide(arena, selection, &landed, false).taken;
    return 0;
}

/* A reversal starts from the versions that landed, which after a merge are not the patch's. */
static struct staged_files wanted_files(struct arena *arena, const struct part_plan *plan,
                                        bool reverse)
{
    struct staged_files landed = {0};
    if (!reverse)
        return plan->division.taken.files;
    list_each (file, &plan->division.taken.files) {
        const struct step *step = applied_find(&plan->earlier, file->path);
        list_add(arena, &landed, step ? *step->file : *file);
    }
    return staged_reversed(arena, &landed);
}

static int fail_conflicts(struct arena *arena, const struct part_request *request,
                          const struct strings *paths, struct error *error)
{
    const struct selection *selection = request->selection;
    scoped(buffer) struct buffer names = {0};
    scoped(buffer) struct buffer flags = {0};
    for (size_t i = 0; i < paths->count && i < CONFLICTS_NAMED_MAX; i++) {
        buffer_printf(&names, "%s%.200s", i ? ", " : "", paths->items[i]);
        buffer_printf(&flags, " --exclude %s", selection_word(arena, selection, paths->items[i]));
    }
    if (paths->count > CONFLICTS_NAMED_MAX)
        buffer_printf(&names, " and %zu more", paths->count - CONFLICTS_NAMED_MAX);
    if (request->application->reverse)
        return fail(error, REASON_APPLY_CONFLICT,
                    "edits on the host overlap the patch's in %s, so it stays in place; to "
                    "take back the rest, add%s",
                    names.data, flags.data);
    return fail(error, REASON_APPLY_CONFLICT,
                "edits on the host conflict with the patch in %s, so nothing has landed; to land "
                "the rest, add%s",
                names.data, flags.data);
}

/* A reversal undoes only the moves that were made. A repeat makes them only with all its files. */
static struct staged_moves moves_to_make(struct arena *arena, const struct part_plan *plan,
                                         bool reverse)
{
    const struct part *taken = &plan->division.taken;
    struct staged_moves made = {0};
    struct staged_moves moves = {0};
    if (plan->repeats && (!taken->files.count || plan->found.files.count < taken->files.count))
        return moves;
    list_each (step, &plan->earlier.move_steps)
        list_add(arena, &made, *step->move);
    list_each (move, &taken->moves)
        if (!reverse || !move->to || has_move(&made, move))
            list_add(arena, &moves, *move);
    return moves;
}

static struct applied rest_of(struct arena *arena, const struct part_plan *plan,
                              const struct application *application)
{
    const struct stage_record *record = application->record;
    const struct applied *earlier = &plan->earlier;
    const struct part *taken = &plan->division.taken;
    struct applied rest = {APPLIED_NONE, .left_moves = plan->division.left.moves};
    list_each (step, &earlier->steps)
        if (!staged_find(&taken->files, step->file->path))
            list_add(arena, &rest.steps, *step);
    list_each (step, &earlier->move_steps)
        if (!has_move(&taken->moves, step->move))
            list_add(arena, &rest.move_steps, *step);
    if (application->reverse) {
        rest.left_moves = (struct staged_moves){0};
        list_each (move, &record->moves)
            if (has_move(&earlier->left_moves, move) || has_move(&taken->moves, move))
                list_add(arena, &rest.left_moves, *move);
        if (earlier->state != APPLIED_NONE && !is_empty(&plan->division.left))
            rest.state = is_empty(taken) ? earlier->state : APPLIED_PARTLY;
        return rest;
    }
    list_each (file, &plan->found.in_place)
        list_add(arena, &rest.steps, (struct step){file, .anchor = ".", .kept = "."});
    rest.state = is_empty(&plan->division.left) ? APPLIED_ALL : APPLIED_PARTLY;
    return rest;
}

static int make_spec(struct arena *arena, const struct part_request *request,
                     struct part_plan *plan, struct error *error)
{
    const bool reverse = request->application->reverse;
    struct stage_record record = *request->application->record;
    struct application narrowed = *request->application;
    narrowed.record = &record;
    record.files = reverse ? staged_reversed(arena, &plan->found.files) : plan->found.files;
    record.moves = moves_to_make(arena, plan, reverse);
    plan->rest = plan->repeats ? plan->earlier : rest_of(arena, plan, request->application);
    bool others_are_aside = false;
    list_each (step, &plan->rest.move_steps)
        others_are_aside = others_are_aside || (reverse && move_sets_aside(step->move));
    if (application_plan(arena, &narrowed, request->workspace->fd, plan->found.unpacked->tree_fd,
                         others_are_aside, &plan->spec, error) < 0)
        return -1;
    plan->spec.earlier = reverse ? &plan->earlier : NULL;
    plan->spec.rest = &plan->rest;
    if (plan->repeats ||
        (!reverse && is_empty(&plan->division.taken) && !is_empty(&plan->division.left)))
        plan->spec.marking = MARK_NOTHING;
    return 0;
}

int part_plan_divide(struct arena *arena, const struct part_request *request,
                     struct part_plan *plan, struct error *error)
{
    const struct application *application = request->application;
    plan->scratch = path_join(arena, request->workspace->folder, "scratch");
    if (application_check_paths(application, &application->record->files, error) < 0)
        return PATCH_DAMAGED;
    /* The workspace is locked, so anything in this directory is left from an earlier process. */
    if (tree_remove(AT_FDCWD, plan->scratch) < 0 || mkdir(plan->scratch, S_IRWXU) < 0)
        return fail_system(error, "cannot create %s", plan->scratch);
    return divide(arena, request, plan, error);
}

int part_plan_make(struct arena *arena, const struct part_request *request, struct part_plan *plan,
                   struct error *error)
{
    const struct application *application = request->application;
    const struct locked_workspace *workspace = request->workspace;
    plan->earlier =
        applied_read(arena, application->run_folder, workspace->path, application->record);
    const int divided = part_plan_divide(arena, request, plan, error);
    if (divided < 0)
        return divided;
    const bool reverse = application->reverse;
    const struct fit_spec spec = {application,
                                  wanted_files(arena, plan, reverse),
                                  moves_to_make(arena, plan, reverse),
                                  plan->repeats || (reverse && plan->earlier.state == APPLIED_NONE),
                                  workspace->fd,
                                  plan->scratch,
                                  request->base_commit ?: "HEAD"};
    const int result = fit_files(arena, &spec, &plan->found, error);
    if (result < 0)
        return result;
    /* What has landed before is the user's to edit. */
    if (plan->found.conflicts.count && !plan->repeats)
        return fail_conflicts(arena, request, &plan->found.conflicts, error);
    return make_spec(arena, request, plan, error);
}

void part_plan_release(struct part_plan *plan)
{
    git_scratch_release(&plan->found.unpacked);
}

bool part_plan_is_empty(const struct part_plan *plan)
{
    return !plan->spec.files.count && !plan->spec.moves.count;
}
