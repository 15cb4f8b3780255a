/* The words that tallybox adds to a prompt: the check, earlier tasks, and a failure. */
#pragma once

#include "agent/agent_plan.h"
#include "receipt/stage.h"
#include "worker/protocol.h"

struct briefed_files {
    const struct stage_record *stage; /* the last round's, or NULL */
    struct strings conflicts;
};

/* The task, as a session that knows nothing of it yet must be told. */
const char *briefing_for_task(struct arena *arena, const struct plan *plan,
                              const struct agent_plan *agent);
/* What starts a further round, or a follow-up whose files have conflicts. */
const char *briefing_for_round(struct arena *arena, const struct plan *plan,
                               const struct agent_plan *agent, const struct failed_job *failure,
                               const struct briefed_files *files);
