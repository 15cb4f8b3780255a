/*
 * Remembers the digests of large files by inode and change time, so that a launch need not hash an
 * unchanged program again. The cache is in a directory that no sandboxed command can reach.
 */
#pragma once

#include "base/digest.h"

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
