/* The launcher's state of one job's network, which the files of this directory share. */
#pragma once

#include "network/network.h"
#include "network/protocol.h"

struct port {
    enum socket_kind kind;
    const char *name; /* under which its traffic is counted, or NULL */
    struct listener listener;
    bool on_host;       /* the supervisor made it, and not the sandbox */
    struct watch watch; /* holds the socket until tallybox-net has it */
};

/* One tallybox-net runs for each role, so the proxy and DNS never share a process with a key. */
enum net_role {
    ROLE_KEYLESS,
    ROLE_KEYED,
    ROLE_COUNT,
};

static inline enum net_role role_of(enum socket_kind kind)
{
    return kind == SOCKET_GATEWAY || kind == SOCKET_SERVICE ? ROLE_KEYED : ROLE_KEYLESS;
}

struct open_service {
    const struct service *service;
    int port;
    const char *prefix; /* of every request's path */
    char *key;          /* these three are secret, and each may be NULL */
    char *encoded_key;
    char *header;
};

enum net_phase {
    NET_WAITING, /* for the first connection */
    NET_RUNNING,
    NET_STOPPING, /* it has been told to drop everything */
    NET_ENDED,
};

struct net_process {
    struct network *network;
    enum net_role role;
    enum net_phase phase;
    pid_t pid;
    struct watch control;
    double kill_at;    /* while it is stopping */
    bool reports_lost; /* it ended without saying that it was done */
};

struct network {
    struct supervisor *supervisor;
    struct network_spec spec;
    struct LIST(struct port) ports; /* complete before any is watched */
    struct listeners listeners;     /* of the ports that are not on the host, in their order */
    struct LIST(struct open_service) services;
    struct gateway gateway;

    struct net_process processes[ROLE_COUNT];
    double end_at;     /* when a child that has spent its budget is ended, or 0 */
    double explain_at; /* when the user is told why the run has not ended yet */
    bool finishing;    /* the child is gone */

    struct network_record traffic[TRAFFIC_LISTS];
    struct delta required;
    size_t refusals; /* reports of requests that a service refused */
    size_t notices;
    const char *last_notice;
};
