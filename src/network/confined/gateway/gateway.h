/* The gateway: it admits a model call, adds the real key, and meters the reply as it passes. */
#pragma once

#include "network/confined/inbound.h"

extern const struct handler gateway_handler;
