/* Bytes relayed unread: the proxy's CONNECT, and forwarded ports. Each blocks its thread. */
#pragma once

#include "network/confined/proxy/destination.h"
#include "network/confined/proxy/relay.h"

struct tunnel_client {
    const struct config *config;
    int fd;           /* non-blocking; the caller closes it */
    int finishing_fd; /* readable once the sandbox is gone, and with it any reader of replies */
};

/* False, with nothing read, if the connection's first request is not a CONNECT. */
bool tunnel_serve_connect(const struct tunnel_client *client);
void tunnel_serve_forward(const struct tunnel_client *client, const struct served_socket *socket);
/*
 * Judges and dials the destination, and fills in the outside of `ends`. It gives up if `client_fd`,
 * which may be -1, hangs up. NULL if there is no way through, as `passage` explains.
 */
struct upstream *tunnel_dial(struct passage *passage, int client_fd, struct relay_ends *ends);

/* The destination of `CONNECT HOST:PORT HTTP/1.x`, with which `head` must start. */
bool tunnel_parse_target(struct arena *arena, const char *head, size_t size,
                         struct host_rule *destination);
