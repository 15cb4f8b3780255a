/* Everything in a folder, listed without following a link, and the digest of it all. */
#pragma once

#include "base/arena.h"
#include "base/digest_cache.h"

struct tree_entry {
    const char *path; /* starts with the root's */
    struct stat status;
};

struct tree LIST(struct tree_entry);

/* Adds all but folders, in a fixed order; `root` may be one file. -1 with errno set. */
int tree_list(struct arena *arena, int dir_fd, const char *root, struct tree *tree);

/*
 * Covers the names and bytes below each root, but not where the roots are. While no file changes,
 * it costs one stat for each. -1 with errno set, and `culprit` naming the path.
 */
int trees_digest(struct arena *arena, const struct digest_cache *cache, const struct strings *roots,
                 struct digest *digest, const char **culprit);
