/* Which agent CLIs are installed and qualified. */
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

/* These run no CLI and write nothing. Without an `executable`, the CLI is the one on PATH. */
struct lane_status lane_survey(struct arena *arena, const struct places *places, const char *lane,
                               const char *executable);
struct lane_statuses lanes_survey(struct arena *arena, const struct places *places);
