/* The order of planning, and the digest that then freezes its result. */
#pragma once

#include "agent/agent_plan.h"
#include "changes/credentials.h"
#include "changes/plan.h"

struct run_plan {
    const struct plan *core;
    const struct agent_plan *agent;  /* NULL for a plain command */
    const struct provider *provider; /* complete, with `key_file` resolved; NULL without one */
    const struct git_plan *git;      /* NULL where git is not set up */
    const struct stage_plan *stage;  /* NULL where edits land directly */
    struct credentials credentials;
    struct digest digest;
};

/* After a failure, `core` still holds what planning got to, such as `required`. */
int run_plan_build(struct run_plan *plan, const struct contract *contract,
                   const struct launch_context *context, struct error *error);
cJSON *run_plan_to_json(const struct run_plan *plan);
void run_plan_release(struct run_plan *plan);
