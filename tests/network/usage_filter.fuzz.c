/* What passes the filter must not depend on how the bytes arrive, and only usage may be missing. */
#include "network/confined/gateway/usage_filter.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static void feed(struct usage_filter *filter, const char *bytes, size_t size, size_t piece)
{
    for (size_t at = 0; at < size; at += piece)
        usage_filter_add(filter, bytes + at, size - at < piece ? size - at : piece);
    usage_filter_end(filter);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    scoped(usage_filter) struct usage_filter whole = {0};
    scoped(usage_filter) struct usage_filter pieces = {0};
    feed(&whole, (const char *)data, size, size);
    feed(&pieces, (const char *)data, size, 1 + size % 7);
    const size_t passed = whole.passed.size;
    if (passed != pieces.passed.size ||
        memcmp(buffer_text(&whole.passed), buffer_text(&pieces.passed), passed) != 0 ||
        (passed != size && !memmem(data, size, "usage", 5) && !memchr(data, '\\', size)))
        abort();
    return 0;
}
