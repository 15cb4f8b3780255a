/* Whatever is read as a key must read the same once it is written again. */
#include "receipt/pem.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    scoped(buffer) struct buffer text = {0};
    buffer_append(&text, data, size);
    for (enum key_half half = KEY_PRIVATE; half <= KEY_PUBLIC; half++) {
        struct error error;
        uint8_t key[ED25519_KEY_SIZE];
        uint8_t again[ED25519_KEY_SIZE];
        if (pem_read(text.data, half, key, &error) < 0)
            continue;
        scoped(buffer) struct buffer written = {0};
        pem_write(&written, half, key);
        if (pem_read(written.data, half, again, &error) < 0 || memcmp(key, again, sizeof key) != 0)
            abort();
    }
    return 0;
}
