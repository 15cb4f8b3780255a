#include "receipt/proof.h"

#include <stdio.h>

/* The verdict may change between two attempts at delivery, so each gets a proof of its own. */
static void add_proof(const struct receipt *receipt, const struct signing_key *key)
{
    scoped(buffer) struct buffer text = {0};
    cJSON_ReplaceItemInObjectCaseSensitive(receipt->stage, "proof", cJSON_CreateNull());
    scoped(json) cJSON *predicate = receipt_to_json(receipt);
    json_print(&text, predicate, JSON_COMPACT);
    const struct digest digest = digest_bytes(text.data, text.size);
    cJSON_ReplaceItemInObjectCaseSensitive(receipt->stage, "proof",
                                           proof_seal(receipt, &digest, key));
}

void receipt_seal(const struct receipt *receipt, const struct signing_key *key, struct buffer *out)
{
    if (json_get(receipt->stage, "proof") && receipt->change)
        add_proof(receipt, key);
    scoped(json) cJSON *predicate = receipt_to_json(receipt);
    struct statement statement = receipt_statement();
    statement.subject_digest = receipt->contract_digest;
    statement.predicate = predicate;
    const char *patch_digest = json_get_text(receipt->stage, "sha256");
    if (patch_digest)
        (void)snprintf(statement.second_digest.hex, sizeof statement.second_digest.hex, "%s",
                       patch_digest);
    envelope_seal(&statement, key, out);
}
