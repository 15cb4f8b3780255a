/* What `task` finds on this machine: agents' CLIs with their keys, and toolchains. */
#pragma once

#include "agent/lane.h"
#include "base/places.h"

/* False, with an empty lane, if it cannot be read; the run says why. A path starts at `base`. */
bool installed_lane(struct arena *arena, const struct places *places, const char *base,
                    const char *name, struct lane *lane);
/* The API whose key is set, if the lane speaks several and that is not its first. Else NULL. */
const char *installed_api(const struct lane *lane);
/* The first lane whose CLI is on PATH and, if `needs_key`, has a key. NULL with an error. */
const char *installed_choice(struct arena *arena, const struct places *places, bool needs_key,
                             struct error *error);
/* The policies of the toolchains on PATH. */
struct strings installed_toolchains(struct arena *arena);
