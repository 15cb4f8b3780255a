/* Runs a plan to its end, and records what happened. */
#pragma once

#include "plan/plan.h"
#include "receipt/receipt.h"

/* The caller's job, as its shell sees it. */
struct job_control {
    int fd; /* a byte for each SIGWINCH, SIGTSTP and SIGCONT; SIGTTIN is SIGCONT in the background
             */
    pid_t group;
    bool foreground; /* at the start */
};

/* Whoever started tallybox. Messages are raw: the printer makes them safe for a terminal. */
struct caller {
    int signal_fd; /* a byte for each signal to pass on; EOF once the launcher is killed. Or -1. */
    const struct job_control *job_control; /* or NULL */
    void (*notice)(const char *message);
    /* One status line, redrawn in place and cleared by NULL. Unset unless stderr is a terminal. */
    void (*progress)(const char *line);
};

struct run_options {
    const struct caller *caller;
    int stdout_fd;
    int stderr_fd;
    bool stream;               /* an agent's raw stream goes to stdout, in place of its answer */
    bool terminal;             /* the command gets a terminal of its own */
    const char *qualification; /* how the agent's CLI was admitted */
    const struct approval *approval; /* checked, and to be used up at the launch; or NULL */
    const char *replay; /* JSON for tallybox-net to answer from, in place of a provider */
};

/* `plan->run_folder` exists. Every failure ends up in `receipt->verdict`. */
void supervise(const struct plan *plan, const struct run_options *options, struct receipt *receipt);

/* Reads what `caller` has sent, without waiting. -1 with the verdict if that cancels the run. */
int caller_check(const struct caller *caller, struct error *error);

/* Sortable by time, and safe as a file name. */
const char *run_id_new(struct arena *arena, struct error *error);
