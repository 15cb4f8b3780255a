/* Shows the parts of /sys from which runtimes learn how many cores and how much memory to use. */
#pragma once

#include "plan/plan.h"

#define CGROUP_FOLDER "/sys/fs/cgroup"

/* These mounts are not grants, so no plan digest or ceiling covers them. `deny` hides them. */
void plan_hardware(struct plan *plan);

/* The directory of the caller's own cgroup, or NULL unless the host has cgroup v2 alone. */
const char *cgroup_of_caller(struct arena *arena);
