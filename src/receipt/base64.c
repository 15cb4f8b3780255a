#include "receipt/base64.h"

#include <nettle/base64.h>
#include <string.h>

void base64_append(struct buffer *out, const void *bytes, size_t size)
{
    const size_t length = BASE64_ENCODE_RAW_LENGTH(size);
    base64_encode_raw(buffer_reserve(out, length), size, bytes);
    buffer_commit(out, length);
}

bool base64_read(const char *text, struct buffer *out)
{
    const size_t length = strlen(text);
    struct base64_decode_ctx context;
    base64_decode_init(&context);
    size_t size = BASE64_DECODE_LENGTH(length);
    uint8_t *room = (uint8_t *)buffer_reserve(out, size);
    /* Nettle refuses stray bits and bad padding, but skips white space: the length shows that. */
    if (!base64_decode_update(&context, &size, room, length, text) ||
        !base64_decode_final(&context) || BASE64_ENCODE_RAW_LENGTH(size) != length)
        return false;
    buffer_commit(out, size);
    return true;
}
