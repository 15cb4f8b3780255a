/* How a run hears from the process that started tallybox, and how it talks back. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <sys/types.h>

/* tallybox's process group, as the caller's shell controls it. */
struct job_control {
    /* Gives a byte for each SIGWINCH, SIGTSTP and SIGCONT. SIGTTIN is SIGCONT in the background. */
    int fd;
    pid_t group;
    bool foreground; /* whether the group had the terminal at the start */
};

/* The callbacks get unescaped text, and must make it safe for a terminal. */
struct caller {
    int signal_fd; /* a byte for each signal to pass on, and EOF if the launcher dies; or -1 */
    const struct job_control *job_control; /* or NULL */
    void (*notice)(const char *message);
    /* Redraws one status line, or clears it for NULL. This is NULL unless stderr is a terminal. */
    void (*progress)(const char *line);
};

/*
 * Polls for a signal from the caller. Gives 0 if there is none. Otherwise it sets `error` to the
 * run's verdict and gives the signal, which is SIGKILL if the launcher is gone.
 */
int caller_signal(const struct caller *caller, struct error *error);
