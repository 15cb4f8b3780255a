/* The worker's part of an agent's run: its locks, its own directory and its conversation. */
#pragma once

#include "agent/confined/setup/briefing.h"
#include "job/masks.h"
#include "worker/uplink.h"

struct agent_setup {
    const struct uplink *uplink;
    const struct plan *plan;
    const struct agent_plan *agent;
    int workspace_lock; /* these two start as -1 */
    int state_lock;
    uint64_t restored_bytes; /* of a resumed conversation's logs */
    struct masks masks;
    bool is_open;
};

/*
 * Takes the locks, writes the agent's files, and sets the reply's `command` and `prompt`. A later
 * call renews them, with a prompt that tells of the request's `failure` and of the `files`.
 */
int agent_setup_open(struct agent_setup *setup, const struct work_request *request,
                     const struct briefed_files *files, struct work_reply *reply,
                     struct error *error);
/* Once the CLI has exited, sends its logs to the supervisor and saves its conversation. */
int agent_setup_keep_conversation(const struct agent_setup *setup, const char *session_id,
                                  struct error *error);
void agent_setup_release(struct agent_setup *setup);
