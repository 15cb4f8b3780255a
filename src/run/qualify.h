/* Lets an agent's CLI run only once those very files have passed a trial. */
#pragma once

#include "receipt/keys.h"
#include "run/supervise.h"

/*
 * Finds the signed record for the plan's CLI, or earns one with a scripted run. An error is
 * lane_unqualified, a cancellation, or the host's own refusal.
 */
int qualify_admit(struct arena *arena, const struct run_plan *plan, const struct signing_key *key,
                  const struct caller *caller, struct admission *admission, struct error *error);

struct qualify_request {
    const char *lane;
    const char *executable; /* NULL for the one on PATH */
    const char *model;      /* for a live run; NULL for the lane's choice */
    bool live;
    struct launch_context context; /* the places, the key's path and leave for a weaker kind */
};

/* Qualifies afresh, whatever is on record. Gives the record's predicate, or NULL with an error. */
cJSON *qualify_now(const struct qualify_request *request, const struct signing_key *key,
                   const struct caller *caller, struct error *error);
