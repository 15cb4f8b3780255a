/* What a tallybox.json asks for beyond what `task` would grant by itself. */
#pragma once

#include "client/project.h"

enum {
    TASK_ROUNDS = 3 /* accept.rounds, where `task` has a check */
};

/*
 * Gives an array of {"field": POINTER, "value": JSON}. Two items that print alike grant the same,
 * so paths in the project are resolved, and a file that decides what is granted has its digest.
 */
cJSON *excess_of(const struct project *project);
/* Completes "It asks to ...". The text is not escaped. */
const char *excess_describe(struct arena *arena, const cJSON *item);
