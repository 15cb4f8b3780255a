/* The files that an acceptance check sees. Its own writes go to a copy, and never to the host. */
#pragma once

#include "changes/stage.h"
#include "git/run.h"

/* In the order in which they are checked. */
enum check_kind {
    CHECK_COMMIT,   /* the run's last commit */
    CHECK_TREE,     /* the host's files as the run left them, or as its landing would leave them */
    CHECK_PRISTINE, /* the same, with the check's own files as they were before the run */
    CHECK_KINDS,
};

struct check_views {
    struct supervisor *supervisor;
    const struct plan *plan;
    const struct git_plan *git_plan; /* these three may be NULL */
    struct git_run *git;
    struct stage_run *stage;
    const char *state; /* the agent's, or NULL */
    unsigned count;
    enum check_kind kind; /* of the latest */
    bool commit_is_all;   /* the run left nothing uncommitted */
    struct view own;      /* for a run that is not staged */
};

/* Whether the run needs that check. A `repeat` is after an edit on the host. */
bool check_is_due(const struct check_views *views, enum check_kind kind, bool repeat);
/* The plan for such a check. NULL with an error. */
const struct plan *check_view_next(struct check_views *views, enum check_kind kind,
                                   struct error *error);
void check_views_release(struct check_views *views);
