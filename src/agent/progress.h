/* The status line that a terminal shows while an agent works. */
#pragma once

#include "job/supervisor.h"
#include "network/gateway.h"

struct progress {
    struct supervisor *supervisor;
    const char *lane;
    const struct gateway *gateway; /* or NULL */
    const char *command;           /* the command that the agent is running now, or "" */
    struct watch timer;
};

/* Set every member but `timer` first. */
void progress_start(struct progress *progress);
void progress_stop(struct progress *progress);
