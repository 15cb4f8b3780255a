#include "base/digest.h"

#include "base/text.h"

void hasher_start(struct hasher *hasher)
{
    sha256_init(&hasher->context);
}

void hasher_add(struct hasher *hasher, const void *bytes, size_t size)
{
    if (size)
        sha256_update(&hasher->context, size, bytes);
}

void hasher_add_text(struct hasher *hasher, const char *text)
{
    hasher_add(hasher, text ? "+" : "-", 1);
    if (text)
        hasher_add(hasher, text, strlen(text) + 1);
}

struct digest hasher_finish(struct hasher *hasher)
{
    uint8_t raw[SHA256_DIGEST_SIZE];
    struct digest digest;
    sha256_digest(&hasher->context, sizeof raw, raw);
    hex_encode(digest.hex, raw, sizeof raw);
    return digest;
}

struct digest digest_bytes(const void *bytes, size_t size)
{
    struct hasher hasher;
    hasher_start(&hasher);
    hasher_add(&hasher, bytes, size);
    return hasher_finish(&hasher);
}

struct digest digest_text(const char *text)
{
    return digest_bytes(text, text ? strlen(text) : 0);
}

int digest_fd(int fd, struct digest *digest)
{
    char chunk[16 * 1024];
    struct hasher hasher;
    hasher_start(&hasher);
    for (off_t offset = 0;;) {
        const ssize_t got = pread(fd, chunk, sizeof chunk, offset);
        if (got < 0)
            return -1;
        if (got == 0)
            break;
        hasher_add(&hasher, chunk, (size_t)got);
        offset += got;
    }
    *digest = hasher_finish(&hasher);
    return 0;
}

bool digest_text_valid(const char *text)
{
    return strspn(text, "0123456789abcdef") == DIGEST_HEX_LENGTH && text[DIGEST_HEX_LENGTH] == '\0';
}
