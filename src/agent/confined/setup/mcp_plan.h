/* Plans what an agent's MCP servers need inside: the relay, its files, and each socket. */
#pragma once

#include "agent/agent_plan.h"

int plan_agent_servers(struct plan *plan, struct agent_plan *agent, struct error *error);

/* Writes what the relay needs. A server gets the variables in `env`, and its own. */
int mcp_write(struct arena *arena, const struct plan *plan, const struct agent_plan *agent,
              const struct strings *env, struct error *error);
