/* The sockets through which a job and tallybox-net meet. */
#pragma once

#include "network/state.h"

/* Adds the ports that the boundary names. Call it first, so that tallybox's own can avoid them. */
int ports_add_fixed(struct network *network, struct error *error);
/*
 * A port of the job's loopback for one of tallybox's own servers: `usual` or the next that is free,
 * or any free one where that loopback is the host's.  -1 with an error.
 */
int ports_add_server(struct network *network, enum socket_kind kind, uint16_t usual,
                     struct error *error);
/* Adds the sockets for clients that use no proxy. Call it last: it takes the room that is left. */
void ports_add_direct(struct network *network);
