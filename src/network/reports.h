/* What tallybox-net reports. It reads hostile bytes, so nothing that it says is taken on trust. */
#pragma once

#include "network/state.h"

/* False for a report that makes no sense. */
bool network_take_report(struct network *network, enum net_role role, const struct report *report);
