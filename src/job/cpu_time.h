/* The processor time of a tree of processes, from samples of /proc. */
#pragma once

#include "sandbox/processes.h"

struct cpu_time {
    struct arena arena;
    struct processes last;
    uint64_t gone_ticks; /* of the processes that have ended, as they were last seen */
};

/*
 * Gives the tree's CPU seconds so far. `now` lists the living processes, sorted by pid. `first` is
 * their ancestor, whose own time is tallybox's and does not count.
 */
double cpu_time_sample(struct cpu_time *time, const struct process *first,
                       const struct processes *now);
