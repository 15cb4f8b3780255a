/* Turns an agent's plan into the command that starts its CLI. */
#pragma once

#include "agent/agent_plan.h"
#include "worker/protocol.h"

/* Writes the lane's files and completes `command`. Gives the CLI's stdin, or NULL with an error. */
const char *agent_command(struct arena *arena, const struct plan *plan,
                          const struct agent_plan *agent, const struct work_request *request,
                          struct command *command, struct error *error);
