/* The command's processes, as a /proc shows them. */
#pragma once

#include "base/arena.h"

#include <stdint.h>
#include <sys/types.h>

struct process {
    pid_t pid;
    pid_t parent;
    uint64_t resident_bytes;
    uint64_t started; /* the start time, which with the id names one process for good */
    uint64_t own_ticks;
    uint64_t reaped_ticks; /* of the children that it has waited for */
};

struct processes LIST(struct process);

/* Reads the text of /proc/PID/stat, in which the process chose its own name. */
bool process_parse(const char *text, struct process *process);

/* These three return -1 with errno set. This one fills in only each process's id. */
int processes_list(struct arena *arena, int proc_fd, struct processes *processes);
/* Fills in the other members of each, and keeps only the descendants of `ancestor`. */
int processes_below(struct arena *arena, int proc_fd, pid_t ancestor, struct processes *processes);
/* Fills in the other members of a process whose id is set. */
int process_read(int proc_fd, struct process *process);

/* The kernel counts threads too, so its bound for a limit on processes leaves room for them. */
static inline double tasks_bound(double processes)
{
    const double spare = 4096;
    return 2 * processes + spare;
}

/*
 * Kills and lists the caller's children, except `spared`. A deeper descendant is not safe to
 * signal, since it may be reaped and its id reused.
 */
struct processes processes_kill_children(struct arena *arena, const pid_t spared[2]);
