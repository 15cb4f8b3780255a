/* A client's way to one destination: the allowlist's decision, and the record of its traffic. */
#pragma once

#include "network/confined/route.h"
#include "network/confined/tally.h"
#include "network/confined/upstream.h"

struct passage {
    struct arena *arena;
    const struct config *config;
    struct host_rule destination;
    struct in6_addr refused; /* the last address that the allowlist refused */
    bool has_refused;
    bool has_dialled;
    bool through_proxy;
    bool direct;       /* the client used no proxy, so a block does not reject the run */
    bool reply_unseen; /* clients do not show the body of a reply to CONNECT */
    struct tally *tally;
    /* Why it failed, as an HTTP reply. */
    unsigned status;
    const char *message;
};

/*
 * Fills in where `options` go, or records the destination as blocked and returns false. `url` is
 * NULL for a tunnel.
 */
bool passage_open(struct passage *passage, const struct url *url, struct upstream_options *options);
/* After the upstream has failed: sets `status` and `message`, and records the attempt. */
void passage_fail(struct passage *passage, const struct upstream *upstream);
/* The first call also counts the connection. */
void passage_count(struct passage *passage, uint64_t bytes_out, uint64_t bytes_in);

/* For an attempt on `address` that the kernel has refused: records it, unless it is allowed. */
void passage_note_refusal(struct passage *passage, const struct in6_addr *address);
