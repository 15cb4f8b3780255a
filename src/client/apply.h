/* Lands a saved run, for `apply` and `task`. */
#pragma once

#include "changes/commits.h"
#include "changes/selection.h"
#include "client/saved_run.h"

struct apply_request {
    const char *workspace; /* free of links */
    bool reverse;
    const struct commits *commits; /* to adopt as well, or NULL */
    struct selection selection;
    const char *branch;                /* for branch_commit */
    const char *message;               /* of that commit, or NULL */
    bool allows_no_proof;              /* where git would store other lines than the proof is for */
    const char *accept;                /* a shell command that must pass first, or NULL */
    const struct arguments *arguments; /* of `apply`, for the contract of that check */
    struct strings launch_flags;       /* for a check's launcher, each as one word */
    /* For `task`: after a host's edit of any tracked file, the check in `contract` is repeated. */
    bool strict;
    bool quiet; /* that check shows no progress */
    const cJSON *contract;
};

struct apply_result {
    bool already; /* nothing of the patch was left to do */
    enum applied_state state;
    size_t files; /* that were selected */
    size_t left;  /* files and moves that were not */
    size_t ignored;
    struct strings merged;
    struct strings conflicts;  /* with the host's edits, so that nothing has landed */
    struct staged_moves moves; /* that were made */
    const char *check_id;      /* of the run in which a check passed first, or NULL */
};

/* Gives 0, or an exit code with an error. Once files have moved, signals stay blocked. */
int apply_saved_run(const struct saved_run *run, const struct apply_request *request,
                    struct apply_result *result, struct error *error);
