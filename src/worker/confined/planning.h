/* The worker's half of planning, which reads the workspace and the programs that are to run. */
#pragma once

#include "changes/credentials.h"
#include "changes/plan.h"
#include "run/planning.h"

/* The parts of the plan that only the worker has. Either pointer may be NULL. */
struct file_plans {
    struct credentials credentials;
    const struct git_plan *git;
    const struct stage_plan *stage;
};

/* Completes `planning`, or sets its error. */
void plan_files(struct planning *planning, struct file_plans *plans);
