/* The command's processes, as a /proc shows them. */
#pragma once

#include "base/arena.h"

#include <stdint.h>
#include <sys/types.h>

struct process {
    pid_t pid;
    pid_t parent;
    uint64_t resident_bytes;
};

struct processes LIST(struct process);

/* Reads the text of /proc/PID/stat, in which the process chose its own name. */
bool process_parse(const char *text, struct process *process);

/* The functions return -1 with errno set. This one reads no more than the folder's names. */
int processes_list(struct arena *arena, int proc_fd, struct processes *processes);
/* Fills in the rest, and keeps the descendants of `ancestor`. */
int processes_below(struct arena *arena, int proc_fd, pid_t ancestor, struct processes *processes);
/* Its memory, with shared pages divided among their users. */
uint64_t process_share_bytes(int proc_fd, const struct process *process);

/* Kills the caller's children but `spared`, and lists them. Only their ids cannot be reused. */
struct processes processes_kill_children(struct arena *arena, pid_t spared);
