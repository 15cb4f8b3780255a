/* Finds an agent's CLI and its interpreter, shows just their files, and takes their digest. */
#pragma once

#include "agent/agent_plan.h"

int plan_agent_cli(struct plan *plan, struct agent_plan *agent, struct error *error);
