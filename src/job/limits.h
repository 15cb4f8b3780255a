/* Enforces a job's limits on time, memory, processes and space, with a cgroup or by sampling. */
#pragma once

#include "job/cgroup.h"
#include "job/cpu_time.h"
#include "job/stored.h"
#include "job/supervisor.h"
#include "sandbox/sandbox.h"

struct sampler {
    struct supervisor *supervisor;
    const struct mounts *mounts;
    struct watch timer;
    struct cgroup *cgroup; /* or NULL */
    int proc_fd;           /* the sandbox's own /proc, or else the caller's */
    pid_t first;           /* the first process, by its pid in that /proc */
    int store_fd;          /* the tmpfs of the private directories; -1 if they are on disk */
    uint64_t store_bytes;  /* the space that tallybox's own files take in that tmpfs */
    struct growth disk;    /* of everything that the job can write on the host */
    struct growth tmpfs;   /* of the writable host directories that are in memory */
    struct cpu_time cpu;
    double cpu_seconds; /* at the last sample */
};

/* Call this before the sandbox starts. It gives `spec` a cgroup, if one is available. */
void sampler_open(struct sampler *sampler, struct supervisor *supervisor,
                  struct sandbox_spec *spec);
/* Takes the report's descriptors of /proc and the store. */
void sampler_start(struct sampler *sampler, pid_t first, const struct sandbox_report *ready);
/* Judges the usage since the last sample, once all processes are gone. `sampler` may be zeroed. */
void sampler_finish(struct sampler *sampler, const struct rusage *usage);
