/* Which agent CLIs are installed and qualified, for `doctor`. */
#pragma once

#include "base/places.h"

struct lane_status {
    const char *lane;
    const char *state; /* "missing", "unqualified", "scripted" or "live" */
    const char *executable;
    const char *version;
    const char *advice; /* what to do next, or NULL */
};

struct lane_statuses LIST(struct lane_status);

/* Every lane's state on this machine. It runs no CLI and writes nothing. */
struct lane_statuses lanes_survey(struct arena *arena, const struct places *places);
