/* Decides what becomes of each of a run's changes. */
#pragma once

#include "changes/ignore.h"
#include "changes/plan.h"

/* For a run that wrote to the host's files: tells the changes that git ignores from the rest. */
int classify_direct(const struct ignore_spec *spec, struct error *error);
/*
 * For a staged run. `*forbidden` gets the first path that the run changed and had no right to, and
 * stays as it is if there is none.
 */
int classify_staged(struct arena *arena, const struct ignore_spec *spec,
                    const struct stage_plan *stage, const char **forbidden, struct error *error);
