/* One thing that an agent reports having said or done. It is only for people to follow. */
#pragma once

#include "base/arena.h"

enum {
    ACTIVITY_BYTES_MAX = 1000
};

enum activity_kind {
    ACTIVITY_SAID,
    ACTIVITY_RAN,  /* a shell command */
    ACTIVITY_USED, /* another tool: its name, and what it was used on */
};

struct activity {
    enum activity_kind kind;
    char text[ACTIVITY_BYTES_MAX + 1];
    bool truncated;
};

struct activities LIST(struct activity);
