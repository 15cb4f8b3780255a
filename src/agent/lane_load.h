/* Finds a contract's lane: one that tallybox ships, or a user's file. */
#pragma once

#include "agent/lane.h"
#include "plan/plan.h"

/* The names of the shipped lanes, sorted. */
struct strings shipped_lanes(struct arena *arena, const struct places *places);
bool lane_is_path(const char *source);
/* Gives NULL with an error, which is lane_unsupported for an unknown name. */
const struct lane *lane_load(struct plan *plan, const char *source, struct error *error);
