/* One sandbox, from its start until its last process is gone and its output is delivered. */
#pragma once

#include "job/path_watch.h"
#include "job/relay.h"
#include "sandbox/sandbox.h"

/* Who serves the sockets that a job listens on inside. */
struct job_network {
    const struct listeners *listeners; /* NULL for none */
    /* Takes over a socket for each listener, in order. -1 stands for an optional one that failed.
     */
    void (*adopt)(void *owner, const int *fds, size_t count);
    void *owner;
    const pid_t *helper; /* a child of the supervisor that is no part of the job; NULL or 0 */
};

struct job_spec {
    struct sandbox_spec sandbox; /* less its streams, terminal and listeners */
    int stdin_fd;                /* -1 for one that is empty */
    struct sink out;
    struct sink err;
    bool private_stdout; /* a socket, which other processes cannot open through /proc */
    bool masks_output;   /* it is stored, and not passed on to the caller */
    bool terminal;
    struct job_network network;
    const struct path_watch *paths; /* or NULL */
    /* Above 0 for a job of tallybox's own, which has this deadline in place of the limits. */
    double internal_seconds;
};

struct job_result {
    struct exit_record exit;
    bool ended_by_run;
    bool lost; /* the command may have run, but its end was never reported */
    bool in_cgroup;
    bool merged; /* stderr went to the terminal, with stdout */
    struct stream_record out;
    struct stream_record err;
    struct resources_record resources;
    int landlock_abi;
    struct strings skipped;
};

/* A spec with the plan's boundary and limits, and no command yet. */
struct job_spec job_spec_of(const struct plan *plan);

/* -1 if the command never ran, or was lost. Judges limits and signals, but not the exit. */
int job_run(struct supervisor *supervisor, const struct job_spec *spec, struct job_result *result,
            struct error *error);

int exit_status(const struct exit_record *exit);
