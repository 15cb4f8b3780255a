/* A DSSE envelope around an in-toto Statement v1 with one or two subjects. */
#pragma once

#include "base/digest.h"
#include "base/json.h"
#include "receipt/keys.h"

#define PAYLOAD_TYPE "application/vnd.in-toto+json"
#define STATEMENT_TYPE "https://in-toto.io/Statement/v1"

enum {
    ENVELOPE_BYTES_MAX = 1 << 30,
    /* What envelope_open returns, in place of -1, if the envelope names some other signer. */
    ENVELOPE_OTHER_KEY = -2,
};

struct statement {
    const char *subject_name;
    struct digest subject_digest;
    const char *predicate_type;
    cJSON *predicate;
    const char *second_name;     /* NULL if there can be no second subject */
    struct digest second_digest; /* empty if there is none */
};

/* Appends the signed envelope and a newline. The predicate stays the caller's. */
void envelope_seal(const struct statement *statement, const struct signing_key *key,
                   struct buffer *out);

/*
 * Checks that one of the keys has signed it, and that the predicate type and the subject's name are
 * those already in `statement`. Then fills in the rest; the predicate is the caller's to release.
 * With NULL for the keys, the signature is not checked. Failure is negative, and its reason is
 * launcher_error.
 */
int envelope_open(const struct buffer *bytes, const struct public_keys *keys,
                  struct statement *statement, struct error *error);

typedef int signature_check(const cJSON *entry, const struct buffer *payload,
                            const struct public_keys *keys, struct error *error);
/* The same, with that check of the signature, or with NULL none. */
int envelope_read(const struct buffer *bytes, signature_check *check,
                  const struct public_keys *keys, struct statement *statement, struct error *error);

/* The key's SSH fingerprint: DSSE libraries skip a signature that names its key in another way. */
void envelope_append_key_id(struct buffer *out, const struct public_key *key);
/* What DSSE signs: its pre-authentication encoding of the payload and its type. */
void envelope_append_signed_bytes(struct buffer *out, const struct buffer *payload);
