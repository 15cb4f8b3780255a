/* Moves bytes unread between a socket of the sandbox and one outside. It blocks its thread. */
#pragma once

#include "network/confined/tally.h"
#include "network/confined/upstream.h"

/* The sockets are non-blocking, and the caller closes them. */
struct relay_ends {
    int inside_fd;
    int outside_fd;
    struct upstream *upstream; /* that holds `outside_fd`, or NULL */
    int finishing_fd;          /* readable once the sandbox is gone */
};

enum relay_end {
    RELAY_ENDED,
    RELAY_RESET_INSIDE,
};

/* A reset from outside is passed on to the inside. */
enum relay_end relay_bytes(const struct relay_ends *ends, struct tally *tally);
/* Makes close() send a reset, so that the peer sees a failure and not an orderly end. */
void reset_on_close(int fd);
