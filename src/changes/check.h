/*
 * Prepares the files that an acceptance check sees. What the check writes goes to a copy, and never
 * to the host.
 */
#pragma once

#include "changes/stage.h"
#include "git/run.h"

struct check_views {
    const struct uplink *uplink;
    const struct plan *plan;
    const struct git_plan *git_plan;
    struct git_run *git;
    struct stage_run *stage;
    const char *state; /* the agent's state directory, or NULL */
    unsigned count;
    enum check_kind kind; /* of the latest view */
    struct view own;      /* for a run that is not staged */
};

/* Builds the view for the next check, and returns a plan that mounts it. NULL with an error. */
const struct plan *check_view_next(struct check_views *views, enum check_kind kind,
                                   struct error *error);
