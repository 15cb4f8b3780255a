/* Signed records that a CLI passed qualification: a file for each CLI, boundary kind and key. */
#pragma once

#include "agent/agent_plan.h"
#include "receipt/keys.h"

#define QUALIFICATION_PREDICATE_TYPE "urn:tallybox:qualification:v1"
#define QUALIFICATION_SUBJECT "cli"

struct record_store {
    const char *folder;
    const char *lane;
    struct digest cli;
    struct digest subject; /* the CLI's files, and the lane file that it was tried with */
};

struct record_store record_store_of(struct arena *arena, const struct plan *plan,
                                    const struct agent_plan *agent);
/* The predicate of a record that `key` signed, earned under `kind` or a stronger kind; or NULL. */
cJSON *record_find(const struct record_store *store, const struct public_key *key,
                   enum boundary_kind kind);
/* After record_find fails: why the newest record does not fit, ending in "; ", or "" if none. */
const char *record_lapse(struct arena *arena, const struct record_store *store,
                         const struct public_key *key);
/* Gives "live" or "scripted". */
const char *record_level(const cJSON *record);
const char *record_path(struct arena *arena, const struct record_store *store,
                        const struct public_key *key, enum boundary_kind kind);
/* Removes the record that `key` signed under `kind`. */
void record_forget(const struct record_store *store, const struct public_key *key,
                   enum boundary_kind kind);
