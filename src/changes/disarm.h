/*
 * Sets aside the git hooks and settings that a run left in repositories without a private
 * directory, such as a nested clone. To the run those are ordinary files, but the user's git would
 * later run the hooks, and the programs that the settings name, unconfined.
 */
#pragma once

#include "git/plan.h"
#include "worker/uplink.h"

/* Call before the launch. Notes the hooks and settings that are the user's own. */
struct disarmer *disarmer_open(const struct uplink *uplink, const struct plan *plan,
                               const struct git_plan *git);
/* Call when no process of the run is left. It may be called again after a check. */
void disarmer_settle(struct disarmer *disarmer);
