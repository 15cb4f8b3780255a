/* Runs a plan to its end, and records what happened. */
#pragma once

#include "agent/agent.h"
#include "authority/approval.h"
#include "job/supervisor.h"
#include "receipt/receipt.h"
#include "run/planning.h"

struct run_options {
    const struct caller *caller;
    struct spare_sandbox spare; /* which the run uses up */
    struct idle_work idle;
    int stdout_fd;
    int stderr_fd;
    struct events *events;   /* or NULL */
    const char *events_path; /* their file, which is no change of the run's; or NULL */
    bool stream;             /* an agent's raw stream goes to stdout, in place of its answer */
    bool terminal;           /* the command gets a terminal of its own */
    struct admission admission;
    const struct approval *approval; /* checked, and to be used up at the launch; or NULL */
    bool *landing_prepared; /* for `stage: apply`: set if delivery_send is to end a landing */
    const char *replay;     /* JSON for tallybox-net to answer from, in place of a provider */
};

/*
 * The run's directory must exist. Every failure ends up in the verdict of the receipt, which
 * borrows from `arena`.
 */
struct receipt supervise(struct arena *arena, const struct run_plan *plan,
                         const struct run_options *options);
