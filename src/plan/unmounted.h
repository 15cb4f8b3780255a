/*
 * The external and bypass kinds have no mounts. Their plan lists what Landlock is to allow, and
 * the private folders and links that the supervisor makes for real.
 */
#pragma once

#include "plan/plan.h"

int plan_without_mounts(struct plan *plan, struct error *error);
/* Adds a rule for a grant, less the sorted `hidden` paths. Only a read-only one can have any. */
int plan_allow_around(struct plan *plan, const struct mount *mount, const struct strings *hidden,
                      struct error *error);
