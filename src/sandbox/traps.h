/*
 * A trap is a set of system calls that wait until the sandbox's first process has handled them. A
 * process can have only one seccomp listener, so all features that need one share it: each has a
 * name here, and a handler in traps/.
 *
 * The first process is a fork of the supervisor, with the caller's environment and perhaps a
 * provider's key in its memory. So before it reads a byte of the command's, it executes
 * tallybox-init, which has neither, and is under the same Landlock rules as the command. Without a
 * trap none of this happens.
 */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

/* The handlers of one call run in this order, until one of them answers it. */
enum trap {
    TRAP_PATHS,
    TRAP_COMMANDS,
    TRAP_RESTARTS,
    TRAP_COUNT,
};

struct traps {
    const char *program;               /* tallybox-init */
    const char *arguments[TRAP_COUNT]; /* a text for each handler; NULL leaves it off */
    int records_fd;                    /* the pipe for traps/records.h, or 0 */
};

static inline bool traps_wanted(const struct traps *traps)
{
    for (size_t i = 0; i < TRAP_COUNT; i++)
        if (traps->arguments[i])
            return true;
    return false;
}

/* The argument of TRAP_COMMANDS: how it learns of a command's end. */
#define EXITS_BY_PIDFD "pidfd"   /* from Linux 6.15 */
#define EXITS_BY_TRACING "trace" /* tallybox-init stays attached, so no debugger can attach */
#define EXITS_UNSEEN "none"

struct trap_support {
    int listener_errno; /* 0 if calls can be trapped; EBUSY under another program's listener */
    int ptrace_errno;   /* 0 if TRAP_COMMANDS can follow an exec */
    bool pidfd_exits;
};

/* Finds out what this host supports, by trying each on a child process. */
int traps_probe(struct trap_support *support, struct error *error);
