/* Every document that a user writes. What the strict reader accepts must print and read back. */
#include "contract/contract.h"

static void check_round_trip(const struct buffer *bytes, enum json_dialect dialect)
{
    struct error error;
    scoped(json) cJSON *json = json_parse(bytes->data, bytes->size, dialect, &error);
    if (!json)
        return;
    scoped(buffer) struct buffer text = {0};
    json_print(&text, json, JSON_COMPACT);
    scoped(json) cJSON *again = json_parse(text.data, text.size, dialect, &error);
    if (!again)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    scoped(arena) struct arena arena = {0};
    scoped(buffer) struct buffer bytes = {0};
    struct error error = {0};
    buffer_append(&bytes, data, size);
    check_round_trip(&bytes, JSON_STRICT);
    check_round_trip(&bytes, JSON_FOREIGN);

    scoped(contract) struct contract *contract = contract_parse(bytes.data, bytes.size, &error);
    if (contract ? !contract->agent == !contract->command.count
                 : error.reason != REASON_INVALID_CONTRACT)
        abort();
    boundary_parse(&arena, &bytes, &(struct boundary){0}, &error);
    ceiling_parse(&arena, &bytes, &(struct ceiling){0}, &error);
    policy_parse(&arena, &bytes, &(struct policy){0}, &error);
    delta_parse(&arena, &bytes, &(struct delta){0}, &error);
    return 0;
}
