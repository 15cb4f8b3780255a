/* Connections into the sandbox's network, on sockets that its first process makes. */
#pragma once

#include "network/confined/config.h"

/* These give a connected, non-blocking socket, or -1. */
int inside_connect(const struct config *config, const struct in6_addr *address, uint16_t port);
/*
 * Completes the connection that `client` is trying to make to `server`, by connecting to the client
 * from that very address. TCP joins the two attempts (a simultaneous open), so no listener is
 * needed.
 */
int inside_answer(const struct config *config, const struct sockaddr_in *client,
                  const struct sockaddr_in *server);
