/*
 * Plans the external and bypass kinds, which have no mounts. Their `plan->mounts` lists what
 * Landlock is to allow, and the private directories and symlinks that are created on the host.
 */
#pragma once

#include "plan/plan.h"

int plan_without_mounts(struct plan *plan, struct error *error);
/* Allows a grant, except for the sorted `hidden` paths. It fails if a writable grant holds one. */
int plan_allow_around(struct plan *plan, const struct mount *mount, const struct strings *hidden,
                      struct error *error);
