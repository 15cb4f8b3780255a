/* Evaluates a lane file's steps. This has no side effects, so planning uses it too. */
#pragma once

#include "agent/agent_plan.h"

struct launch {
    struct strings args;
    struct strings node_args;
    struct named_texts env;   /* in order; a NULL text unsets */
    struct named_texts files; /* in the CLI's own directory */
    const char *prompt;       /* becomes stdin */
};

/* What is known only once the gateway is open. */
struct launch_network {
    const char *url; /* NULL for a lane without a gateway */
    const char *key;
    const char *proxy; /* the run's HTTPS_PROXY, or NULL */
};

int launch_render(struct arena *arena, const struct plan *plan, const struct agent_plan *agent,
                  const struct launch_network *network, struct launch *launch, struct error *error);
