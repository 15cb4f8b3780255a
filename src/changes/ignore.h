/*
 * Which changed files git ignores, before a run and after it. A confined git is asked, in a tree
 * that holds only copies of the .gitignore files on the way, so the cost follows the change.
 */
#pragma once

#include "changes/list.h"
#include "git/plan.h"

struct ignore_spec {
    const struct plan *plan;
    const struct git_plan *git; /* or NULL */
    const struct differences *differences;
    int host_fd; /* the workspace */
    int run_fd;  /* the tree in which the run left the changed files */
};

struct ignorer *ignorer_new(const struct ignore_spec *spec);
void ignorer_release(struct ignorer **ignorer);

/*
 * 0 if git tracks the path or something below it, or does not ignore it. Otherwise the length of
 * the topmost ignored path that is or holds it, or -1. It is quickest for paths that come in order.
 */
ptrdiff_t ignorer_ask(struct ignorer *ignorer, enum side side, const char *path, bool is_folder,
                      struct error *error);
