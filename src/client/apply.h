/* What `apply` and `task` share. */
#pragma once

#include "changes/commits.h"
#include "changes/selection.h"
#include "client/saved_run.h"

struct apply_request {
    const char *workspace; /* free of links */
    bool reverse;
    bool strict;                   /* a host's edit of any tracked file is a conflict */
    const struct commits *commits; /* to adopt as well, or NULL */
    struct selection selection;
};

struct apply_result {
    bool already; /* nothing of the patch was left to do */
    size_t files; /* of the patch, less those that were left out */
    size_t excluded;
    size_t ignored;
};

/* Gives 0, or an exit code with an error. Once files have moved, signals stay blocked. */
int apply_saved_run(const struct saved_run *run, const struct apply_request *request,
                    struct apply_result *result, struct error *error);
