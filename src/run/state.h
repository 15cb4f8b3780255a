/* A run under way, as the files that write out its order share it. */
#pragma once

#include "plan/prepared.h"
#include "run/results.h"
#include "run/revocation.h"
#include "run/supervise.h"

/* Each subject's own state, which only this directory hands to it. */
struct run {
    const struct run_plan *plan;
    const struct run_options *options;
    struct supervisor supervisor;
    struct revocation *revocation;
    struct network *network; /* of this round's command */
    struct agent_run *agent;
    struct observer *observer;
    struct prepared_files prepared;
    struct work_reply view;       /* of the files for this round's command */
    struct work_reply inspection; /* what the worker has said of the run's changes */
    struct failed_job failure;    /* of this round's check or set-up */
    const struct path_watch *paths;
    struct run_results results;
};

bool run_is_succeeding(const struct run *run);
/* If `reason` is all that is wrong with the run, takes that finding back and gives true. */
bool run_pardon(struct run *run, enum reason reason);
/* Has the worker do something. Its failure is a finding. */
struct work_reply run_ask(struct run *run, struct work_request request);
/* A check or a set-up as the user typed it, masked. */
const char *run_typed_command(struct run *run, const struct strings *command);
/* A copy of the plan with the worker's view. NULL with a finding. */
struct plan *run_plan_for(struct run *run, const struct work_reply *view);
