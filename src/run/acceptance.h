/* The contract's independent check, in a fresh sandbox with no provider. */
#pragma once

#include "network/network.h"
#include "observe/observe.h"

struct acceptance_result {
    const struct acceptance_record *record; /* NULL if it never started */
    struct network_result network;
};

/* The record replaces that of an earlier check in `result`, and the traffic adds to its traffic. */
void acceptance_run(struct supervisor *supervisor, struct observer *observer,
                    const struct plan *plan, const struct path_watch *paths,
                    struct acceptance_result *result);
