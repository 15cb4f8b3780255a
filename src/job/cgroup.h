/* A cgroup for one job's command, where the caller has been delegated part of the v2 hierarchy. */
#pragma once

#include "contract/contract.h"

struct cgroup {
    const char *path;
    const char *delegated; /* the parent of `path` */
    int lock_fd;           /* a shared lock on `delegated`, held by every run that uses it */
    int procs_fd;          /* a process joins by writing 0 to it */
};

/* Creates a cgroup that enforces the memory and process limits. NULL if that is not possible. */
struct cgroup *cgroup_open(struct arena *arena, const struct limits *limits);
/* Removes the cgroup, which must be empty. The last run also restores the delegated directory. */
void cgroup_close(struct cgroup *cgroup);

bool cgroup_ran_out_of_memory(const struct cgroup *cgroup);
bool cgroup_ran_out_of_tasks(const struct cgroup *cgroup);
double cgroup_cpu_seconds(const struct cgroup *cgroup);
