/*
 * A proof is a short envelope that travels in a commit's message. It names the trees before and
 * after a staged run's patch, and says how the run went. It has no prompt and no local path.
 */
#pragma once

#include "receipt/receipt.h"

#define PROOF_PREDICATE_TYPE "urn:tallybox:proof:v1"
#define PROOF_SUBJECT "lines"

enum {
    PROOF_EARLIER_MAX = 12,
    PROOF_BYTES_MAX = 1980, /* so that the trailer's whole line is under 2,000 bytes */
};

/*
 * Gives the envelope, or NULL if the receipt has no `change`. `digest` is that of the receipt's
 * predicate without this proof.
 */
cJSON *proof_seal(const struct receipt *receipt, const struct digest *digest,
                  const struct signing_key *key);
