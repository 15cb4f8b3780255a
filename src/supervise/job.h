/* One sandbox, from its start until its last process is gone and its output is delivered. */
#pragma once

#include "sandbox/sandbox.h"
#include "supervise/relay.h"

enum job_role {
    JOB_MAIN,
    JOB_ACCEPTANCE,
    JOB_ERRAND, /* tallybox's own: it has no network, and nothing cuts it short but its deadline */
};

struct job_spec {
    enum job_role role;
    struct sandbox_spec sandbox; /* less its streams, terminal and listeners */
    int stdin_fd;                /* -1 for one that is empty */
    struct outlet out;
    struct outlet err;
    bool private_stdout; /* a socket, which other processes cannot open through /proc */
    bool terminal;
    double errand_seconds;
};

struct job_result {
    struct exit_record exit;
    bool ended_by_run;
    bool lost;   /* the command may have run, but its end was never reported */
    bool merged; /* stderr went to the terminal, with stdout */
    struct stream_record out;
    struct stream_record err;
    struct resources_record resources;
    int landlock_abi;
    struct strings skipped;
};

/* A spec with the plan's boundary and limits, and no command yet. */
struct job_spec job_spec_of(const struct run *run, enum job_role role);
/* -1 if the command never ran, or was lost. Judges limits and signals, but not the exit. */
int job_run(struct run *run, const struct job_spec *spec, struct job_result *result,
            struct error *error);

/* These take NULL. */
bool job_is_main(const struct job *job);
bool job_is_limited(const struct job *job);
/* Passes on a signal, and kills the tree after the grace period, or for SIGKILL at once. */
void job_interrupt(struct job *job, int signal);
/* A byte from `struct job_control`. */
void job_control_signal(struct job *job, int signal);

int exit_status(const struct exit_record *exit);
