/* What each part of a run gave, and the receipt that is built from it. */
#pragma once

#include "agent/agent.h"
#include "network/network.h"
#include "observe/observe.h"
#include "run/planning.h"

/* A part that did not happen leaves its member zeroed. */
struct run_results {
    struct command command;
    bool ran;          /* the command started, and its end is known */
    bool may_have_run; /* it, or the set-up, was started */
    struct job_result job;
    struct network_result network; /* of all jobs */
    struct round_records rounds;
    struct setup_runs setups;
    struct layer_facts layer;
    struct agent_result agent;
    struct observation observation;
    const struct stream_record *answer; /* as it was delivered */
    cJSON *files;                       /* the worker's `records` */
    const struct acceptance_record *acceptance;
    const struct acceptance_record *pristine;
    unsigned required_features;
};

/* The caller still has to set the contract's digest and the times. */
struct receipt receipt_of(struct arena *arena, const struct run_plan *plan,
                          const struct run_results *results, const struct findings *findings);
/* For the receipt of a refusal. receipt_of masks the others itself. */
void receipt_mask(struct arena *arena, const struct masks *masks, struct receipt *receipt);
