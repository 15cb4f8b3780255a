/* What passes the sieve must not depend on how the bytes arrive, and only usage may be missing. */
#include "net/sieve.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static void sift(struct sieve *sieve, const char *bytes, size_t size, size_t piece)
{
    for (size_t at = 0; at < size; at += piece)
        sieve_add(sieve, bytes + at, size - at < piece ? size - at : piece);
    sieve_end(sieve);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    scoped(sieve) struct sieve whole = {0};
    scoped(sieve) struct sieve pieces = {0};
    sift(&whole, (const char *)data, size, size);
    sift(&pieces, (const char *)data, size, 1 + size % 7);
    const size_t passed = whole.passed.size;
    if (passed != pieces.passed.size ||
        memcmp(buffer_text(&whole.passed), buffer_text(&pieces.passed), passed) != 0 ||
        (passed != size && !memmem(data, size, "usage", 5) && !memchr(data, '\\', size)))
        abort();
    return 0;
}
