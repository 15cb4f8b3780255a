/* What agent.c, which follows a run, leaves for agent_verdict.c, which judges it. */
#pragma once

#include "plan/agent.h"
#include "supervise/run.h"

struct agent_run {
    struct agent_record *record; /* the receipt's */
    struct transcript transcript;
    cJSON *schema;
    struct buffer diagnostics; /* the end of its stderr */
    uint64_t restored_bytes;   /* of a resumed conversation's logs */
    const char *answer;

    int workspace_lock;
    int state_lock;
    struct watch linger;
    struct watch progress;
};

/* Offers the run each verdict that applies, and fills in the result and the reported usage. */
void agent_judge(struct run *run, const struct exit_record *exit);
