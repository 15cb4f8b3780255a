/* The values that a lane file's templates and conditions can name. template.c lists the names. */
#pragma once

#include "agent/agent_plan.h"

/* Gives an object with every value that the plan decides, except the prompt. */
cJSON *launch_values(struct arena *arena, const struct plan *plan, const struct agent_plan *agent);
/* These two remove the value when they are given NULL. */
void launch_value_set(cJSON *values, const char *name, const char *text);
void launch_values_set_server(cJSON *values, const struct planned_server *server);
