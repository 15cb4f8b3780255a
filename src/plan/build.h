/* The steps of planning. Between them the subjects add their mounts: see run/planning.c. */
#pragma once

#include "plan/plan.h"

/* In the supervisor: the boundary and the ceiling, the system's directories and the environment. */
int plan_open(struct plan *plan, struct error *error);

/* The rest is for the worker. This plans the command and its needs, and what the boundary shows. */
int plan_boundary(struct plan *plan, struct error *error);
/* Hides and pins tallybox's own files. No secret may be added afterwards. */
int plan_own_files(struct plan *plan, struct error *error);
/* Turns the requests into `plan->mounts`. */
int plan_complete(struct plan *plan, struct error *error);
