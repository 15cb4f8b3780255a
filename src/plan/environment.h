/* The command's environment. A variable of the caller's gets in only if it is passed by name. */
#pragma once

#include "plan/plan.h"

void plan_environment(struct plan *plan);

/* The names of the variables in `env`, sorted. */
struct strings environment_names(struct arena *arena, const struct strings *env);
