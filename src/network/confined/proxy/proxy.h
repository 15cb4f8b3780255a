/* The proxy's plain HTTP: requests for an absolute URL, streamed both ways. */
#pragma once

#include "network/confined/inbound.h"

extern const struct handler proxy_handler;
