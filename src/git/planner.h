/*
 * Plans one repository's private git directory: where it lies, which of the host's objects it
 * borrows, and which paths git must leave alone. plan.c decides which repositories get one.
 */
#pragma once

#include "git/plan.h"

struct git_planner {
    struct plan *plan;
    struct git_plan *git;
    struct git_reader reader;
    const char *state; /* the agent's state directory, or NULL */
    size_t borrowed_count;
};

/* The run's boundary as a git_view. `owner` is the plan. */
enum sight planner_sight(void *owner, const char *path);
struct git_path planner_resolve(void *owner, const char *path);
/* Whether the run can read that path, and no mount covers it. */
bool planner_shows(struct plan *plan, const char *path);

/* Requests a bind mount. With a `status`, the source must still be that directory at launch. */
void planner_bind(struct plan *plan, const char *source, const char *path, bool writable,
                  const struct stat *status);
/* The planned repository whose git directory most closely holds `path`, or NULL. */
struct git_repository *planner_holder(const struct git_plan *git, const char *path);
/* Reads a repository, and adds it and its mounts to the plan. NULL with the reader's error. */
struct git_repository *planner_add(struct git_planner *planner, const struct git_layout *layout,
                                   bool writable);
