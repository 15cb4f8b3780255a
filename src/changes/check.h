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
    unsigned renewals;    /* of the git directories */
    enum check_kind kind; /* of the latest view */
    struct view own;      /* for a run that is not staged */
};

/* Builds the view for the next check, and returns a plan that mounts it. NULL with an error. */
const struct plan *check_view_next(struct check_views *views, enum check_kind kind,
                                   struct error *error);
/* Mounts fresh git directories in `plan`: the run's may hold hooks, settings and unpatched files.
 */
int check_view_renew_git(struct check_views *views, struct plan *plan, struct error *error);
