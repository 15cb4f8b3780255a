/*
 * Follows an agent's MCP servers during a run. The CLI starts each through tallybox-mcp, which
 * reports whether the server came up and which tools were called. That program runs inside the
 * sandbox, so its reports are claims and not proof.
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

/* Opens the reports' FIFO, which the worker must have made. */
int mcp_open(struct mcp_run *run, struct supervisor *supervisor, const struct plan *plan,
             struct error *error);
/* Starts to read reports. Call this just before the CLI starts. */
void mcp_follow(struct mcp_run *run);
/* Reads the reports that are left once the CLI has exited. */
void mcp_read_rest(struct mcp_run *run);
/* Fails the run if a server never started. */
void mcp_judge(const struct mcp_run *run, const char *when);
/* `run` may be zeroed. */
void mcp_release(struct mcp_run *run);
