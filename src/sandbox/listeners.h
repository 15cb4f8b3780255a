/* Sockets of the sandbox's network: made inside, served from outside. */
#pragma once

#include "base/arena.h"

#include <netinet/in.h>

enum {
    LISTENERS_MAX = 240 /* a packet carries at most MESSAGE_FDS_MAX descriptors */
};

enum listener_kind {
    LISTENER_TCP,
    LISTENER_DNS,      /* UDP */
    LISTENER_ATTEMPTS, /* a raw socket that sees each attempt at a direct connection */
    /* Takes a packet with an address family, and answers with a new TCP socket of that network. */
    LISTENER_SOCKET_MAKER,
};

struct listener {
    enum listener_kind kind;
    struct in6_addr address; /* an IPv4 one in its mapped form */
    uint16_t port;
    bool optional;       /* it may fail to open, since a kernel may lack IPv6 or policy routing */
    bool resolves_names; /* for LISTENER_DNS: the boundary allows at least one host by name */
};

struct listeners LIST(struct listener);

/* A non-blocking TCP or DNS socket in the current network namespace, or -1 with errno set. */
int listener_open(const struct listener *listener);
