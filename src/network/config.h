/* What tallybox-net is told: from the plan, and from the caller's environment. */
#pragma once

#include "network/state.h"

/* Gives a memory file for its stdin, or -1. */
int network_config_file(const struct network *network, enum net_role role, int control_fd,
                        struct error *error);
