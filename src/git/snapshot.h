/*
 * A run could read a hidden file from git's history. So where the boundary hides tracked files, the
 * run borrows a snapshot in place of the host's objects: a shallow, partial clone with the real
 * commits and trees, and none of the hidden contents. Snapshots are cached.
 */
#pragma once

#include "git/plan.h"
#include "git/script.h"

enum {
    SNAPSHOTS_CACHED_MAX = 8
};

/* Call once all repositories are planned. Gives a snapshot to each that needs one. */
void git_snapshots_plan(struct plan *plan, struct git_plan *git);
/*
 * The plan with the host's objects mounted in place of the snapshots, for tallybox's own scripts.
 */
const struct plan *git_snapshots_lift(struct arena *arena, const struct plan *plan,
                                      const struct git_plan *git);
/* Takes the snapshot from the cache, or makes it. `kept` is as in struct git_plan. */
int git_snapshot_open(struct git_runner *runner, const struct git_repository *repository, bool kept,
                      struct error *error);
