/*
 * The order of planning, and the digest that then freezes its result. The supervisor settles what
 * the run may have, and its worker then looks at the files: see worker/confined/planning.c.
 */
#pragma once

#include "agent/agent_plan.h"
#include "worker/worker.h"

/* What the worker tells of its part, besides what it adds to the plan and the agent's plan. */
struct planned_files {
    bool needs_scratch;
    bool git_follows; /* a job of git's is likely after the command */
    const char *cwd;  /* these two as the host knows them, also in a staged run */
    const char *accept_program;
    struct digest agent_digest;
    cJSON *details; /* for a dry run: the members that `plan` prints last */
};

/* What the worker is started with, and sends back. */
struct planning {
    struct plan *core;
    struct agent_plan *agent; /* or NULL */
    struct error error;       /* the supervisor's own waits for any that the boundary gives */
    struct planned_files files;
};

void carry_planning(struct message *message, struct planning *planning);

struct run_plan {
    const struct plan *core;
    const struct agent_plan *agent;  /* NULL for a plain command */
    const struct provider *provider; /* complete, with `key_file` resolved; NULL without one */
    struct worker *worker;           /* it waits for the run; NULL if planning never got to it */
    struct planned_files files;
    struct digest digest;
};

/* After a failure, `core` still holds what planning got to, such as `required`. */
int run_plan_build(struct run_plan *plan, const struct contract *contract,
                   const struct launch_context *context, struct error *error);
cJSON *run_plan_to_json(const struct run_plan *plan);
void run_plan_release(struct run_plan *plan);
