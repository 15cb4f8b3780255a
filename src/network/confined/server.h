/* tallybox-net's main thread: it accepts connections and follows the supervisor's orders. */
#pragma once

#include "network/confined/config.h"

/* Returns only if it cannot start. */
int server_run(const struct config *config, struct error *error);
