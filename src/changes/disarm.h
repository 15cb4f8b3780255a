/*
 * A repository that has no private directory is ordinary files to a run, and the host's git would
 * run its hooks and the programs that its settings name. Those that the run left are set aside.
 */
#pragma once

#include "git/plan.h"
#include "worker/uplink.h"

/* Before the launch: notes the user's own. `git` may be NULL. */
struct disarmer *disarmer_open(const struct uplink *uplink, const struct plan *plan,
                               const struct git_plan *git);
/* When no process of the run is left. It may be called again. */
void disarmer_settle(struct disarmer *disarmer);
