/*
 * Connections from clients that use no proxy. A client's SYN waits unanswered while the host is
 * judged and dialled, so its connect fails or succeeds as it would outside.
 */
#pragma once

#include "network/confined/direct/packet.h"
#include "network/confined/proxy/tunnel.h"

/* Takes one packet from the raw socket. True for a new attempt, which must then be ended. */
bool direct_receive(int fd, struct attempt *attempt);
/* Each ends the attempt. direct_serve blocks its thread, and `client->fd` is the raw socket. */
void direct_serve(const struct tunnel_client *client, const struct attempt *attempt);
void direct_refuse(int fd, const struct attempt *attempt);
