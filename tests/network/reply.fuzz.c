/* Every meter must read a reply the same, whole or byte by byte. So must the key's redactor. */
#include "network/confined/apis/api.h"
#include "network/confined/redact.h"

#include <string.h>

static void compare_meters(const struct endpoint *endpoint, const char *bytes, size_t size)
{
    scoped(meter) struct meter whole;
    scoped(meter) struct meter split;
    meter_start(&whole, endpoint->read);
    meter_start(&split, endpoint->read);
    meter_add(&whole, bytes, size);
    for (size_t i = 0; i < size; i++)
        meter_add(&split, bytes + i, 1);
    if (meter_end(&whole, true) != meter_end(&split, true) ||
        !tokens_equal(&whole.tokens, &split.tokens) || whole.calls.count != split.calls.count)
        abort();
}

static void redact(const char *bytes, size_t size)
{
    scoped(redactor) struct redactor redactor = {.secret = "sk-sk1"};
    scoped(buffer) struct buffer out = {0};
    for (size_t i = 0; i <= size; i++) {
        if (i < size)
            redactor_add(&redactor, bytes + i, 1);
        else
            redactor_end(&redactor);
        buffer_commit(&out, redactor_take(&redactor, buffer_reserve(&out, 8), 8));
    }
    if (out.size != size || memmem(out.data, size, redactor.secret, strlen(redactor.secret)))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (enum provider_api api = API_ANTHROPIC; api <= API_GEMINI; api++)
        for (const struct endpoint *each = api_of(api)->endpoints; each->path; each++)
            if (each->read)
                compare_meters(each, (const char *)data, size);
    redact((const char *)data, size);
    return 0;
}
