/* The client runs nothing and holds no private key. For either, it starts the launcher. */
#pragma once

#include "base/buffer.h"
#include "base/places.h"
#include "cli/cli.h"

#include <signal.h>

struct launcher_call {
    const char *const *words;      /* after "tallybox" */
    const struct buffer *contract; /* to run, with the receipt coming back; or NULL */
    const char *const *variables;  /* each NAME=VALUE, set on top of the client's; or NULL */
    const sigset_t *mask;          /* the launcher's signal mask; NULL for the client's */
    bool captures_stdout;
    bool captures_stderr;
    bool reports_status; /* it sends events, and leaves the verdict to the client */
    bool pipes_stderr;
    bool pipes_stdin;
};

/* A launcher that has been started. Each `_fd` is a file in memory, or -1. */
struct launcher {
    pid_t pid;
    int receipt_fd;
    int stdout_fd;
    int stderr_fd;
    int status_pipe; /* these two are pipes that never block, or -1 */
    int stderr_pipe;
    int stdin_pipe; /* a pipe that may block, or -1 */
};

/* Gives -1 with errno set. If the client is killed, the launcher is too, which cancels its run. */
int launcher_start(struct launcher *launcher, const struct places *places,
                   const struct launcher_call *call);
void launcher_release(struct launcher *launcher);
/* Appends all that the launcher wrote to one of its descriptors. Gives -1 with errno set. */
int launcher_read(int fd, struct buffer *bytes);
/*
 * Starts it, waits, and appends its receipt, or its stdout if there is no contract. If it left
 * none, the error is what it said on stderr.
 */
int launcher_ask(const struct places *places, struct launcher_call call, struct buffer *answer,
                 struct error *error);

/* The launch flags among the arguments, each as one word, but for the one named `except`. */
struct strings launcher_flags(const struct arguments *arguments, const char *except);
