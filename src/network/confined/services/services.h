/* Requests to the boundary's services: judged by `allow`, and sent on with the credential. */
#pragma once

#include "network/confined/inbound.h"

/* One server for all of them, which tells them apart by port. NULL with an error. */
struct inbound *services_start(const struct config *config, struct error *error);
