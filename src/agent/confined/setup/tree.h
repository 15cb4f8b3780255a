/* Lists everything below a directory, without following symlinks, and takes a digest of it all. */
#pragma once

#include "base/arena.h"
#include "base/digest_cache.h"

struct tree_entry {
    const char *path; /* starts with the root's */
    struct stat status;
};

struct tree LIST(struct tree_entry);

/* Adds every entry but directories, sorted; `root` may be one file. Gives -1 with errno set. */
int tree_list(struct arena *arena, int dir_fd, const char *root, struct tree *tree);

/*
 * The digest covers the names and bytes below each root, but not the roots' own paths. While no
 * file changes, it costs one stat for each file. Gives -1 with errno set, and the path in
 * `culprit`.
 */
int trees_digest(struct arena *arena, const struct digest_cache *cache, const struct strings *roots,
                 struct digest *digest, const char **culprit);
