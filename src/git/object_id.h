/*
 * Computes the ids that git gives to blobs and trees. Every staged run needs two trees for its
 * proof, and having git write them would double the time of a small run.
 */
#pragma once

#include "base/buffer.h"
#include "git/file.h"

/* Its size is the repository's. */
struct git_id {
    uint8_t bytes[GIT_SHA256_SIZE];
};

/* Hashes `header`, which ends at its NUL and may be NULL, and then the bytes. */
struct git_id git_hash(size_t id_size, const char *header, const void *bytes, size_t size);
/* `type` is "blob" or "tree". */
struct git_id git_object_id(size_t id_size, const char *type, const void *bytes, size_t size);
const char *git_id_text(struct arena *arena, size_t id_size, const uint8_t *bytes);

struct tree_hasher {
    size_t id_size;
    struct arena arena;
    struct buffer path;         /* of the innermost open directory, with a final slash */
    struct buffer entries;      /* of all the open directories, the outermost first */
    struct LIST(size_t) starts; /* where those of each directory below the root begin */
};

/* Takes the paths in the index's order. That of a sparse index's directory ends with a slash. */
void tree_hasher_add(struct tree_hasher *hasher, const char *path, uint32_t mode,
                     const uint8_t *id);
struct git_id tree_hasher_finish(struct tree_hasher *hasher);
void tree_hasher_release(struct tree_hasher *hasher);
