/* One job's network, on the launcher's side of tallybox-net: listeners, its start, its reports. */
#pragma once

#include "job/job.h"
#include "network/gateway.h"

struct network_spec {
    const struct plan *plan;         /* for the kind, the hosts and `on_blocked` */
    const struct provider *provider; /* NULL for no gateway */
    const struct agent *agent;       /* whose requests the gateway checks, or NULL */
    const char *replay; /* JSON for the gateway to answer from, in place of a provider; or NULL */
    const struct gateway *earlier; /* that of the round before, or NULL */
    bool is_setup;                 /* its hosts come from other flags than the boundary's */
    bool is_check;                 /* a check or a set-up, which publishes no port */
};

struct network_result {
    const struct network_record *destinations; /* NULL where the kind has no network of its own */
    const struct service_records *services;
    const struct published_records *published;
    struct delta required;              /* what would have allowed the blocked ones */
    const struct observed_usage *usage; /* NULL without a provider */
};

/*
 * Reads the provider's key (credential_missing), chooses ports, and adds the proxy's and the
 * gateway's variables to `env`. A kind without a network of its own has no proxy, and the gateway
 * listens on a free port of the caller's loopback. NULL with an error.
 */
struct network *network_open(struct supervisor *supervisor, const struct network_spec *spec,
                             struct strings *env, struct error *error);
struct job_network network_for_job(struct network *network);
/* NULL without a provider. */
const struct gateway *network_gateway(const struct network *network);

/*
 * After the job's last process is gone: stops tallybox-net, and judges. It may turn the loop
 * meanwhile, and waits for a reply under way only until the wall limit or a cancellation.
 */
struct network_result network_finish(struct network *network);
void network_release(struct network **network);

/* Adds up the results of two jobs of one run. Either may be zeroed. */
struct network_result network_result_sum(struct arena *arena, const struct network_result *first,
                                         const struct network_result *second);
