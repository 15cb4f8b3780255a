#include "receipt/receipt.h"

#include <stdio.h>

void receipt_seal(const struct receipt *receipt, const struct signing_key *key, struct buffer *out)
{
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
