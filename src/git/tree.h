/* Asks a confined git about the working tree that a run left, and checks out its last commit. */
#pragma once

#include "git/plan.h"
#include "git/script.h"

struct git_tree {
    struct git_runner *runner;
    const struct git_repository *repository; /* the workspace's; NULL without a private one */
    const char *staging; /* has the objects of `head`; made when it is first needed */
    const char *head;
};

/*
 * Whether the tree differs from `head`, untracked files included, but for a relative path or NULL.
 */
int git_tree_compare(struct git_tree *tree, const char *skipped, bool *dirty, struct error *error);
/* Checks out `head`, and gives the directory. NULL with an error. */
const char *git_tree_check_out(struct git_tree *tree, const struct git_plan *git,
                               struct error *error);
