/* The files that an acceptance check sees. Its own writes go to a copy, and never to the host. */
#pragma once

#include "changes/stage.h"
#include "git/run.h"

struct check_views {
    const struct uplink *uplink;
    const struct plan *plan;
    const struct git_plan *git_plan; /* these three may be NULL */
    struct git_run *git;
    struct stage_run *stage;
    const char *state; /* the agent's, or NULL */
    unsigned count;
    enum check_kind kind; /* of the latest */
    struct view own;      /* for a run that is not staged */
};

/* The plan for such a check. NULL with an error. */
const struct plan *check_view_next(struct check_views *views, enum check_kind kind,
                                   struct error *error);
