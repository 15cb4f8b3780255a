/* A connection from the host to a published port. It blocks its thread. */
#pragma once

#include "network/confined/proxy/tunnel.h"

void published_serve(const struct tunnel_client *host, const struct served_socket *socket);
