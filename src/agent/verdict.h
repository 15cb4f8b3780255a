/* Compares what an agent reported with what the gateway saw. Missing evidence rejects the run. */
#pragma once

#include "agent/parser.h"
#include "job/findings.h"
#include "network/gateway.h"

struct agent_evidence {
    const struct lane *lane;
    const struct agent *asked;
    const struct summary *summary;
    const char *session_id;
    const struct gateway_view *view; /* NULL for a lane without a gateway */
    const struct exit_record *exit;  /* NULL if tallybox ended the CLI */
    const char *diagnostics;         /* the end of the CLI's stderr */
};

void agent_judge(const struct agent_evidence *evidence, struct findings *findings);
