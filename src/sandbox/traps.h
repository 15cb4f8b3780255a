/*
 * System calls that wait for the sandbox's first process. A process can have only one seccomp
 * listener, so every feature that needs one is a trap: a name here, and a handler in traps/.
 *
 * The first process is a fork of the supervisor, with the caller's environment and perhaps a
 * provider's key in its memory. So before it reads a byte of the command's, it becomes
 * tallybox-init, which knows neither and has the command's own Landlock rules. Without a trap none
 * of this happens.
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
    int records_fd;                    /* a stream for traps/records.h, or 0 */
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
#define EXITS_BY_TRACING "trace" /* it stays attached, so no debugger can be */
#define EXITS_UNSEEN "none"

struct trap_support {
    int listener_errno; /* 0 if calls can be trapped; EBUSY under another program's listener */
    int ptrace_errno;   /* 0 if TRAP_COMMANDS can follow an exec */
    bool pidfd_exits;
};

/* Tries each on a process of its own. */
int traps_probe(struct trap_support *support, struct error *error);
