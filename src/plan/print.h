/* Writes a plan as members of the JSON object that `tallybox plan` prints. */
#pragma once

#include "plan/plan.h"

/* Adds what the contract resolves to on this host, without anything that varies between runs. */
void plan_add_resolved(cJSON *json, const struct plan *plan);
/* Adds the limits, the mounts, the absent paths and the notices. Only the worker links this. */
void plan_add_details(cJSON *json, const struct plan *plan);
