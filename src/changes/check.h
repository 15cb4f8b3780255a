/* The files that an acceptance check sees. Its own writes go to a copy, and never to the host. */
#pragma once

#include "changes/stage.h"
#include "git/run.h"

struct check_views {
    struct supervisor *supervisor;
    const struct plan *plan;
    const struct git_plan *git_plan; /* these three may be NULL */
    struct git_run *git;
    struct stage_run *stage;
    const char *state; /* the agent's, or NULL */
    unsigned count;
    struct view own; /* for a run that is not staged */
};

/*
 * The plan for the next check. It shows the run's last commit, or the host's files as the run left
 * them, or for a staged run as its landing would leave them. NULL with an error.
 */
const struct plan *check_view_next(struct check_views *views, struct error *error);
void check_views_release(struct check_views *views);
