/*
 * An agent's skills. They are read when the run is planned, so the run gets the bytes that an
 * approval covers. Every lane is told of them in the same way: in its instructions.
 */
#pragma once

#include "agent/agent_plan.h"

/* Call this after plan_agent_instructions. */
int plan_agent_skills(struct plan *plan, struct agent_plan *agent, struct error *error);
