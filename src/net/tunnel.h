/* Bytes relayed unread: the proxy's CONNECT, and forwarded ports. Each blocks its thread. */
#pragma once

#include "net/config.h"

struct tunnel_client {
    const struct config *config;
    int fd;           /* non-blocking; the caller closes it */
    int finishing_fd; /* readable once the sandbox is gone, and with it any reader of replies */
};

/* False, with nothing read, if the connection's first request is not a CONNECT. */
bool tunnel_serve_connect(const struct tunnel_client *client);
void tunnel_serve_forward(const struct tunnel_client *client, uint16_t port);

/* The destination of `CONNECT HOST:PORT HTTP/1.x`, with which `head` must start. */
bool tunnel_parse_target(struct arena *arena, const char *head, size_t size,
                         struct host_rule *destination);
