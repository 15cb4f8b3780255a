#include "receipt/receipt.h"

void receipt_seal(const struct receipt *receipt, const struct signing_key *key, struct buffer *out)
{
    scoped(json) cJSON *predicate = receipt_to_json(receipt);
    struct statement statement = {RECEIPT_SUBJECT, receipt->contract_digest, RECEIPT_PREDICATE_TYPE,
                                  predicate, .second_name = STAGE_PATCH_NAME};
    if (receipt->stage)
        statement.second_digest = receipt->stage->digest;
    envelope_seal(&statement, key, out);
}
