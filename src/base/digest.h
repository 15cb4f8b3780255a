/* SHA-256, always written as lower-case hex. */
#pragma once

#include <nettle/sha2.h>
#include <stdbool.h>
#include <sys/stat.h>

struct digest {
    char hex[2 * SHA256_DIGEST_SIZE + 1];
};

struct hasher {
    struct sha256_ctx context;
};

void hasher_start(struct hasher *hasher);
void hasher_add(struct hasher *hasher, const void *bytes, size_t size);
/* Adds the text and its NUL, so that neighbours cannot run together. NULL differs from "". */
void hasher_add_text(struct hasher *hasher, const char *text);
struct digest hasher_finish(struct hasher *hasher);

struct digest digest_bytes(const void *bytes, size_t size);
/* Hashes the whole file, whatever the descriptor's offset. -1 with errno set. */
int digest_fd(int fd, struct digest *digest);
bool digest_text_valid(const char *text);

/* Remembers large files' digests by inode and change time, in a folder that no child can reach. */
struct digest_cache {
    const char *folder;
    bool read_only;
};

/* `status` is the descriptor's. ESTALE if the file changed while it was read. */
int digest_fd_cached(const struct digest_cache *cache, int fd, const struct stat *status,
                     struct digest *digest);
/* For other things with a cheap fingerprint: a key is hex, and so is what it finds. */
bool digest_cache_find(const struct digest_cache *cache, const struct digest *key,
                       struct digest *digest);
void digest_cache_store(const struct digest_cache *cache, const struct digest *key,
                        const struct digest *digest);
/* Adds what identifies this version of a file. False if it is too new to be told from the next. */
bool hasher_add_fingerprint(struct hasher *hasher, const struct stat *status);
