/* pnpm and uv install hard links to a store, so a write to one would change every project's copy.
 */
#pragma once

#include "plan/plan.h"

/* Keeps such packages read-only in a direct run. The look is bounded: see SECURITY.md. */
void plan_linked_packages(struct plan *plan);
