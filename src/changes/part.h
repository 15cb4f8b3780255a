/*
 * Plans one landing of a saved run: the part that the user selects, of what has not landed yet, or
 * for a reversal of what has. It also works out the record of what is in place afterwards.
 */
#pragma once

#include "changes/fit.h"
#include "changes/selection.h"

struct part_request {
    const struct application *application;
    const struct selection *selection;
    const struct locked_workspace *workspace;
    const char *run_name;    /* for the commands that errors suggest */
    const char *base_commit; /* or NULL */
};

struct part_plan {
    const char *scratch; /* an empty directory, for as long as the workspace is locked */
    struct applied earlier;
    struct applied rest; /* as applied_to_json takes it */
    struct division division;
    bool repeats; /* all that is selected has landed before, so only what was undone lands again */
    struct fitted found;
    struct landing_spec spec;
};

/*
 * Changes nothing in the workspace. Returns PATCH_DAMAGED for a patch that no run could have made,
 * and -1 for any other failure. The plan is to be released even then, before the lock is.
 */
int part_plan_make(struct arena *arena, const struct part_request *request, struct part_plan *plan,
                   struct error *error);
/* Its first half: finds only `scratch` and `division`, from the `earlier` that the plan has. */
int part_plan_divide(struct arena *arena, const struct part_request *request,
                     struct part_plan *plan, struct error *error);
void part_plan_release(struct part_plan *plan);
/* Whether the workspace is already as the plan would leave it. */
bool part_plan_is_empty(const struct part_plan *plan);
