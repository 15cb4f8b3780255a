/*
 * Tells which changed files git ignores, by the rules before a run and by those after it. It asks a
 * confined git, in a scratch tree that holds only copies of the .gitignore files above those files.
 * So the cost depends on the size of the change, and not on that of the workspace.
 */
#pragma once

#include "changes/list.h"
#include "git/plan.h"

struct ignore_spec {
    const struct plan *plan;
    const struct git_plan *git;
    const struct differences *differences;
    int host_fd; /* the workspace */
    int run_fd;  /* the tree in which the run left the changed files */
};

struct ignorer *ignorer_new(const struct ignore_spec *spec);
/* For questions about the tree at `root_fd` as it stands, with no change to follow. */
struct ignorer *ignorer_for_tree(const struct plan *plan, const struct git_plan *git, int root_fd);
void ignorer_release(struct ignorer **ignorer);

/*
 * Returns 0 if git tracks the path or something below it, or does not ignore it. Otherwise returns
 * the length of the topmost ignored path that is or holds `path`, or -1 with an error. It is
 * quickest for paths in sorted order.
 */
ptrdiff_t ignorer_ask(struct ignorer *ignorer, enum side side, const char *path, bool is_folder,
                      struct error *error);
