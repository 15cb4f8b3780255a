/* TCP sockets on the sandbox's loopback: made inside, served from outside. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

enum {
    LISTENERS_MAX = 200
};

struct listener {
    uint16_t port;
    bool ipv6; /* on ::1, not 127.0.0.1. Optional, because a kernel may lack IPv6. */
};

struct listeners LIST(struct listener);

/* A non-blocking listening socket in the current network namespace, or -1 with errno set. */
int listener_open(const struct listener *listener);
