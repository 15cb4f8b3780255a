/* Commits a run's patch on a branch, with its proof, for `apply --branch` and `task --branch`. */
#pragma once

#include "client/saved_run.h"

struct apply_request;

struct branch_result {
    const char *commit;
    bool already;           /* the branch ended with this run's commit before */
    bool is_checked_out;    /* so the patch has landed in the working tree too */
    struct strings earlier; /* the landed runs that it continues, which got their commits first */
    const char *caveat;     /* why `verify --commits` would not call it exact; or NULL */
};

/*
 * Refuses now what would stop the commit of a task that has yet to run. `*uncommitted` gets a file
 * that will keep it from being exact, or NULL.
 */
int branch_check_ahead(struct arena *arena, const char *workspace, const char *name, bool continues,
                       const char **uncommitted, struct error *error);
/* Gives 0, or an exit code with an error. */
int branch_commit(const struct saved_run *run, const struct apply_request *request,
                  struct branch_result *result, struct error *error);
/* Adds the flag to each `tallybox apply` that the text suggests. `name` may be NULL. */
const char *branch_in_advice(struct arena *arena, const char *text, const char *name);
