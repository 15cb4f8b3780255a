/* A real launch of a command that does nothing, to see what works on this host. */
#pragma once

#include "base/places.h"
#include "contract/kind.h"

struct host_trial {
    enum boundary_kind kind;
    bool staged; /* also ask for staging, and for a limit that a cgroup would hold */

    const char *reason; /* as a receipt names it; NULL if the kind works */
    struct error error; /* holds the message for that reason */
    int landlock_abi;
    struct strings gaps;
    const char *stage_method; /* NULL if unknown, as is the next */
    const char *limits;
};

/* Takes `kind` and `staged`, and fills in the rest. It leaves no run and no key behind. */
void host_try(struct arena *arena, const struct places *places, struct host_trial *trial);
