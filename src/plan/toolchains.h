/* The shipped policy that goes with each well-known program, for advice. */
#pragma once

#include "plan/plan.h"

struct toolchain {
    const char *policy;
    const char *const *programs;
};

/* The last entry has no policy. */
extern const struct toolchain toolchains[];

/* The shipped policy that the command or its check usually needs and lacks, or NULL. */
const char *plan_missing_policy(const struct plan *plan);
