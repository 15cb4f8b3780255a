/* Hides paths inside grants, or keeps them read-only. */
#pragma once

#include "plan/plan.h"

int plan_deny_and_protect(struct plan *plan, struct error *error);
void plan_protect_own_files(struct plan *plan);

/* Covers an existing path with an empty read-only one. */
void plan_add_empty(struct plan *plan, const struct resolved *path);
/* Keeps a path read-only and its ancestors in place. The run must not create an absent one. */
void plan_protect(struct plan *plan, const char *resolved_path);
/* Whether the run works in a copy. By default, a run that cannot write its workspace does not. */
bool plan_is_staged(const struct plan *plan);
/* A staged run's rights in its copy, where a policy's protected names and hidden files are open. */
struct authority plan_staged_rights(struct plan *plan);
/* A sorted union. The plan's `authority` shares its lists with the boundary, so they are copied. */
struct strings plan_paths_with(struct plan *plan, const struct strings *paths,
                               const struct strings *more);
