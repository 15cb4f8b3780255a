/* The limits on time, memory, processes and temporary space, by sampling. */
#pragma once

#include "supervise/run.h"

#include <sys/resource.h>

struct gauge {
    struct run *run;
    struct watch timer;
    int proc_fd;          /* the sandbox's own /proc, or else the caller's */
    pid_t first;          /* the first process, by its id there */
    int store_fd;         /* -1 where the private folders are on disk */
    uint64_t store_bytes; /* tallybox's own */
};

/* Takes the two descriptors; outside a managed sandbox both are -1. */
void gauge_start(struct gauge *gauge, struct run *run, pid_t first, int proc_fd, int store_fd,
                 uint64_t store_bytes);
/* Judges what a run too short to be sampled has left. Takes a zeroed gauge too. */
void gauge_finish(struct gauge *gauge, const struct rusage *usage);

/* Judges the wall and idle limits, and returns when the next falls due. */
double gauge_check_time(struct run *run);
/* When to sample again, after a sample that began at `began`. A slow one is taken less often. */
double next_sample(double began);
