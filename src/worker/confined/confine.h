/*
 * All that the worker gives up, in order, before it reads anything that a run could have written.
 */
#pragma once

#include "worker/worker.h"

/* Of the supervisor's descriptors it keeps stdin, stderr, its socket and `kept_fd`, unless -1. */
int worker_confine(const struct worker *worker, int kept_fd, struct error *error);
