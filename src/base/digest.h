/* SHA-256 digests of bytes and files, always written as lower-case hex. */
#pragma once

#include <nettle/sha2.h>
#include <stdbool.h>
#include <sys/stat.h>

enum {
    DIGEST_HEX_LENGTH = 2 * SHA256_DIGEST_SIZE
};

struct digest {
    char hex[DIGEST_HEX_LENGTH + 1];
};

struct hasher {
    struct sha256_ctx context;
};

void hasher_start(struct hasher *hasher);
void hasher_add(struct hasher *hasher, const void *bytes, size_t size);
/* Adds the text and its NUL, so that adjacent texts cannot run together. NULL differs from "". */
void hasher_add_text(struct hasher *hasher, const char *text);
struct digest hasher_finish(struct hasher *hasher);

struct digest digest_bytes(const void *bytes, size_t size);
/* NULL hashes as "". */
struct digest digest_text(const char *text);
/* Hashes the whole file, whatever the descriptor's offset. Gives -1 with errno set. */
int digest_fd(int fd, struct digest *digest);
bool digest_text_valid(const char *text);
