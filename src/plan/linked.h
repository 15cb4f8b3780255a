/*
 * Protects packages that are hard links to a shared store. pnpm and uv install packages that way,
 * so a write to one would change the copy in every other project.
 */
#pragma once

#include "plan/plan.h"

/* Keeps hard-linked packages read-only in a run that is not staged. It samples only some files. */
void plan_linked_packages(struct plan *plan);
