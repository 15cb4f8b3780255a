/* The values that a lane file's templates and conditions can name. template.c lists the names. */
#pragma once

#include "agent/agent_plan.h"

/* All that the plan decides, but for the prompt. */
cJSON *launch_values(struct arena *arena, const struct plan *plan, const struct agent_plan *agent);
/* With NULL, these take the value away. */
void launch_value_set(cJSON *values, const char *name, const char *text);
void launch_values_set_server(cJSON *values, const struct planned_server *server);
