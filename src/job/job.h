/* Runs one job: a sandbox from its start until its last process is gone and its output is sent. */
#pragma once

#include "job/path_watch.h"
#include "job/relay.h"
#include "sandbox/sandbox.h"

/* Hands the sockets that listen inside a job's sandbox to the code that serves them. */
struct job_network {
    const struct listeners *listeners; /* NULL for none */
    /* Takes a socket for each listener, in order. -1 stands for an optional one that failed. */
    void (*adopt)(void *owner, const int *fds, size_t count);
    void *owner;
    const pid_t *helper; /* the network helper, which is no part of the job; NULL or 0 for none */
};

struct job_spec {
    struct sandbox_spec sandbox; /* job_run fills in the streams, terminal and listeners */
    int stdin_fd;                /* -1 for an empty stdin */
    struct sink out;
    struct sink err;
    bool private_stdout; /* stdout is a socket, which no process can open through /proc */
    bool masks_output;   /* for output that is stored: see job/masks.h */
    bool terminal;
    struct job_network network;
    const struct path_watch *paths;   /* or NULL */
    const struct job_result *earlier; /* whose streams and resources this job adds to, or NULL */
    /* Above 0 for a job of tallybox's own, which has this deadline in place of the limits. */
    double internal_seconds;
};

struct job_result {
    struct exit_record exit;
    /* Whether tallybox ended the job, for a limit or a signal. */
    bool ended_by_run;
    bool lost; /* the command may have run, but its end was never reported */
    bool in_cgroup;
    bool merged; /* stderr went to the terminal, with stdout */
    struct tally out;
    struct tally err;
    struct resources_record resources;
    int landlock_abi;
    struct strings skipped;
};

/* A spec with the plan's boundary and limits, and no command yet. */
struct job_spec job_spec_of(const struct plan *plan);

/*
 * Gives -1 if the command never ran or was lost. A limit or a signal adds a finding, but judging
 * the command's exit is left to the caller.
 */
int job_run(struct supervisor *supervisor, const struct job_spec *spec, struct job_result *result,
            struct error *error);

/* The status as a shell reports it: the exit code, or 128 and the signal's number. */
int exit_status(const struct exit_record *exit);
