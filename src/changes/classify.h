/*
 * Decides the fate of each of a run's changes: it goes into the patch, is kept aside as ignored, or
 * is left out. Also works out where the host's ignored files belong if the run renamed them or
 * their directories. See list.h.
 */
#pragma once

#include "changes/ignore.h"
#include "changes/plan.h"

/* For a direct run: tells the changes that git ignores from the rest. */
int classify_direct(const struct ignore_spec *spec, struct error *error);
/*
 * For a staged run. `*forbidden` gets the first path that the run changed without the right to, and
 * is left as it is if there is none.
 */
int classify_staged(struct arena *arena, const struct ignore_spec *spec,
                    const struct stage_plan *stage, const char **forbidden, struct error *error);
