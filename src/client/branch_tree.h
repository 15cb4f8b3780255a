/*
 * Has the caller's git write the tree of a commit plus a run's patch, without reading the working
 * tree.
 */
#pragma once

#include "client/apply.h"
#include "git/host.h"

struct patched_tree {
    const char *id;
    size_t files; /* of the patch, which it changes */
};

struct tree_request {
    const struct saved_run *run;
    const struct selection *selection;
    const char *workspace;
    const char *prefix; /* the workspace below the repository's root, with a final slash; or "" */
    const char *base;   /* the commit; NULL for none */
};

/*
 * `git` runs at the repository's root. Returns PATCH_DAMAGED for a patch that no run could have
 * made.
 */
int patched_tree_write(const struct host_git *git, const struct tree_request *request,
                       struct patched_tree *tree);
