/*
 * Gathers the instruction files that a lane's CLI would load, by the rules in its lane file. Most
 * CLIs load them only together with the repository's settings, which must stay off.
 */
#pragma once

#include "agent/agent_plan.h"

int plan_agent_instructions(struct plan *plan, struct agent_plan *agent, struct error *error);
