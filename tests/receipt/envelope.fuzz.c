/* Reads the input as an envelope, and as the payload inside one, which base64 would hide. */
#include "receipt/base64.h"
#include "receipt/receipt.h"

static void open_both_ways(const struct buffer *bytes)
{
    static const struct public_key key = {{1}};
    struct error error;
    struct statement statement;
    receipt_open(bytes, NULL, &statement, &error);
    json_release(&statement.predicate);
    receipt_open(bytes, ONE_KEY(key), &statement, &error);
    json_release(&statement.predicate);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    scoped(buffer) struct buffer bytes = {0};
    buffer_append(&bytes, data, size);
    open_both_ways(&bytes);

    scoped(buffer) struct buffer wrapped = {0};
    buffer_append_text(&wrapped, "{\"payloadType\":\"application/vnd.in-toto+json\","
                                 "\"signatures\":[{\"sig\":\"\"}],\"payload\":\"");
    base64_append(&wrapped, data, size);
    buffer_append_text(&wrapped, "\"}");
    open_both_ways(&wrapped);
    return 0;
}
