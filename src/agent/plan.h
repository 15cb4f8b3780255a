/* The supervisor's part in planning an agent: all that decides which keys and paths it gets. */
#pragma once

#include "agent/agent_plan.h"

enum {
    VERSION_SIZE = 64
};

/* Loads the lane and checks the contract against it. Gives NULL with an error. */
struct agent_plan *agent_plan_open(struct plan *plan, struct error *error);
/* What the lane asks of the gateway. NULL for a lane that cannot use one. */
const struct provider *agent_provider_defaults(struct plan *plan, const struct agent_plan *agent);
/* Resolves `agent.state`. Call this after provider_plan, so that the state cannot be a key file. */
int agent_plan_state(struct plan *plan, struct agent_plan *agent, struct error *error);

/* Whether the text is a version number, such as 2.1.0 or 2026.10.01-e373342. */
bool version_valid(const char *text);
/* Fails with executable_mismatch if the contract names another version. NULL means unknown. */
int agent_check_version(const struct plan *plan, const struct agent_plan *agent,
                        const char *version, struct error *error);

/* Where a wrapped CLI keeps its conversations: see agent/client.h. */
const char *conversations_folder(struct arena *arena, const struct plan *plan,
                                 const struct lane *lane);
