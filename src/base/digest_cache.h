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

/* Like digest_fd. `status` is from fstat of `fd`. ESTALE if the file changed while it was read. */
int digest_fd_cached(const struct digest_cache *cache, int fd, const struct stat *status,
                     struct digest *digest);
/* These two cache the digest of anything else, under a `key` made from its files' fingerprints. */
bool digest_cache_find(const struct digest_cache *cache, const struct digest *key,
                       struct digest *digest);
void digest_cache_store(const struct digest_cache *cache, const struct digest *key,
                        const struct digest *digest);
/*
 * Adds the inode, size and times that identify this version of a file. False if the file changed so
 * recently that another write might leave them all the same; its digest must not be cached then.
 */
bool hasher_add_fingerprint(struct hasher *hasher, const struct stat *status);
