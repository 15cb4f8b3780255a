/* The worker's part in planning an agent: its texts, its CLI's files and its own directory. */
#pragma once

#include "agent/agent_plan.h"
#include "agent/confined/setup/conversation.h"

/* Fills in the rest of `agent`, and sets `plan->executable`. */
int agent_plan_complete(struct plan *plan, struct agent_plan *agent, struct error *error);

/* The digest of what the contract only names: the prompt, instructions, schema and CLI's files. */
struct digest agent_plan_digest(const struct agent_plan *agent);
/* The `agent` member of a printed plan. NULL gives NULL. */
cJSON *agent_plan_to_json(const struct plan *plan, const struct agent_plan *agent);

/* Whether the CLI's conversation is wanted after the run, and so is in `host_home`. */
bool agent_keeps_conversation(const struct plan *plan, const struct agent_plan *agent);
