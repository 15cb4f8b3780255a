/*
 * The steps of planning, in order. Between them the network, the agent, git and staging add their
 * own parts: see run/planning.c and worker/confined/planning.c.
 */
#pragma once

#include "plan/plan.h"

/* Runs in the supervisor. Plans the boundary, ceiling, system directories and environment. */
int plan_open(struct plan *plan, struct error *error);

/* This and the steps below run in the worker. Plans the command, its needs and the grants. */
int plan_boundary(struct plan *plan, struct error *error);
/* Hides tallybox's secrets and keeps its other files read-only. No secret may be added later. */
int plan_own_files(struct plan *plan, struct error *error);
/* Turns `plan->requests` into `plan->mounts`. */
int plan_complete(struct plan *plan, struct error *error);
