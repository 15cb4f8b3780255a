/* Copies in the files that a wrapped CLI's arguments name, since its client may remove them. */
#pragma once

#include "agent/agent_plan.h"

/* Sets `agent->arguments`. Call this after plan_agent_skills, which counts `agent->copies`. */
int plan_agent_attachments(struct plan *plan, struct agent_plan *agent, struct error *error);
