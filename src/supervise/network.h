/* The launcher's side of tallybox-net: listeners, its start, and what it reports. */
#pragma once

#include "sandbox/listeners.h"
#include "supervise/run.h"

/*
 * Sets `run->network`: reads the provider's key (credential_missing), chooses ports, and adds the
 * proxy's and the gateway's variables to `run->env`. Outside a managed sandbox there is no proxy,
 * and the gateway listens on a free port of the caller's loopback.
 */
int network_open(struct run *run, struct error *error);
/* What a managed sandbox must listen on, for network_adopt. */
const struct listeners *network_listeners(const struct run *run);
/* Takes over a socket for each listener, in order. -1 stands for an optional one that failed. */
void network_adopt(struct run *run, const int *fds, size_t count);
/*
 * After the command's last process is gone: stops tallybox-net, fills the receipt's `network`,
 * `usage->observed` and `required.network`, and judges. It may turn `run->loop` meanwhile, and
 * waits for a reply under way only until the wall limit or a cancellation.
 */
void network_finish(struct run *run);
/* Takes a run in any state. */
void network_close(struct run *run);
/* tallybox-net, which is a child of the supervisor but no part of the command's tree; or 0. */
pid_t network_process(const struct run *run);

/* Where the child finds the gateway, and the stand-in key that it must show. */
struct gateway_address {
    const char *url;
    const char *key;
};

/* Kept current as reports arrive. The gateway itself enforces the model and the effort. */
struct gateway_view {
    struct observed_usage usage;
    struct strings efforts;  /* distinct, in lower case; "" for a request without one */
    struct strings sessions; /* distinct client sessions, where requests name theirs */
    struct strings tools;    /* distinct names of the tools that requests offered to the model */
    struct strings calls;    /* distinct names of the tools that replies called */
};

/* Both are NULL without a provider. */
const struct gateway_address *network_gateway_address(const struct run *run);
const struct gateway_view *network_gateway_view(const struct run *run);
