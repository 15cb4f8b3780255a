/*
 * Lets a later run go on from this one, with `agent.continues`. The run's directory keeps a note of
 * its task, and its conversation.
 */
#pragma once

#include "agent/agent_plan.h"
#include "job/masks.h"

/* Checks the earlier run, if the contract names one, and sets what the agent takes from it. */
int follow_up_plan(struct plan *plan, struct agent_plan *agent, struct error *error);
/* Writes that note. -1 with errno set. */
int follow_up_allow(const struct plan *plan, const struct agent_plan *agent,
                    const struct masks *masks);
