/* Paths inside grants that are hidden or kept read-only. */
#pragma once

#include "plan/plan.h"

int plan_deny_and_protect(struct plan *plan, struct error *error);
void plan_protect_own_files(struct plan *plan);

/* Covers an existing path with an empty read-only one. */
void plan_add_empty(struct plan *plan, const struct resolved *path);
/* Keeps a path read-only, with its ancestors fixed; if it is absent, the child must not make it. */
void plan_protect(struct plan *plan, const char *resolved_path);
/* An agent that can write nothing in its workspace needs no copy of it, unless it asks for one. */
bool plan_is_staged(const struct plan *plan);
/* What such a run may do in its copy: a policy's protected names and hidden files are open there.
 */
struct authority plan_staged_rights(struct plan *plan);
/* A sorted copy of one of the plan's `authority` lists, which the boundary shares, with more. */
struct strings plan_paths_with(struct plan *plan, const struct strings *paths,
                               const struct strings *more);
