/* tallybox-net reads hostile bytes and holds a key, so it gives up all that it does not need. */
#pragma once

#include "network/confined/config.h"

/* Call it before any thread starts. Afterwards no file can be written and no program started. */
int confine(const struct outside *outside, struct error *error);
