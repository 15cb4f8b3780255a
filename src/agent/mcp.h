/*
 * An agent's MCP servers during a run. The CLI starts each through tallybox-mcp, which tells
 * whether it came up and which tools were called. That runs inside, so it is all only reported.
 */
#pragma once

#include "agent/agent_plan.h"
#include "job/supervisor.h"
#include "receipt/receipt.h"

struct mcp_run {
    struct supervisor *supervisor;
    struct server_records records;
    struct watch reports; /* its deadline is the time by which all must have started */
    struct buffer unread;
    bool failed;
};

/* After the worker has made the FIFO. */
int mcp_open(struct mcp_run *run, struct supervisor *supervisor, const struct plan *plan,
             struct error *error);
/* Just before the CLI starts. */
void mcp_follow(struct mcp_run *run);
/* After the CLI is gone. */
void mcp_read_rest(struct mcp_run *run);
/* Fails the run if a server never started. */
void mcp_judge(const struct mcp_run *run, const char *when);
/* Takes a zeroed one too. */
void mcp_release(struct mcp_run *run);
