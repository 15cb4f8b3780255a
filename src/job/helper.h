/* Starts and ends tallybox's helper programs, which confine themselves once they have started. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* Gives the helper's pid, or -1. It inherits stderr and each of `kept` that is not -1. */
pid_t helper_start(const char *const *argv, int stdin_fd, const int *kept, size_t kept_count,
                   struct error *error);
/* Kills a helper without waiting for its exit, which takes milliseconds. `*pid` may be 0 or -1. */
void helper_kill(pid_t *pid);
/* Kills and reaps a helper, and sets `*pid` to 0. `*pid` may already be 0 or -1. */
void helper_end(pid_t *pid);
