/* The living processes that have run a command, and how each one ends. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct running {
    pid_t pid;
    int pidfd;        /* -1 for one that stays traced */
    uint64_t process; /* as in `struct record` */
};

/* Gives a descriptor that is readable when running_collect has work, or -1 with errno set. */
int running_open(bool pidfd_exits);
struct running *running_find(pid_t pid);
/* The `process` of `struct record` for a thread: its own process's, or its nearest ancestor's. */
uint64_t running_number_of(pid_t thread);
pid_t running_pid_of(pid_t thread);
/* Watches a process for its end, once its command has been recorded. */
void running_add(pid_t pid, uint64_t process, bool stays_traced);
/* Records and forgets a process that has ended. A negative status is unknown. */
void running_end(struct running *running, int status);
/* Calls running_end for each process whose pidfd shows that it has ended. */
void running_collect(void);
