/* Reads the proof in a commit's message, which anyone may have written. */
#pragma once

#include "receipt/proof.h"

#define PROOF_TRAILER "Tallybox-Proof"
/*
 * Marks a commit that has only some of its proof's patch. It is not signed, and never helps a
 * commit pass.
 */
#define PART_TRAILER "Tallybox-Part"

/* Its texts point into `predicate`. */
struct proof {
    cJSON *predicate;
    struct digest lines;
    const char *run_id;
    const char *base_tree; /* each of these two may be NULL */
    const char *tree;
};

/*
 * Appends the value of the last line with that name, and returns whether there is one. It may be
 * anywhere below the subject, since a cherry-pick or a forge adds paragraphs, and `git merge
 * --squash` indents.
 */
bool trailer_find(const char *message, const char *name, struct buffer *value);
/* Fails as envelope_open does. */
int proof_open(const struct buffer *envelope, const struct public_keys *keys, struct proof *proof,
               struct error *error);
/* Whether the proof's patch holds that earlier run's work too. */
bool proof_builds_on(const struct proof *proof, const char *run_id);
void proof_release(struct proof *proof);
