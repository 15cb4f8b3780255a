/* Merges the host's edit of one file with a run's, three ways. A confined git merges the lines. */
#pragma once

#include "git/runner.h"
#include "receipt/stage.h"

/* One version of a file. It is absent if its mode is 0. */
struct file_contents {
    struct file_version version;
    struct buffer bytes;
};

void file_contents_release(struct file_contents *contents);

struct merger {
    const char *parent; /* of git's scratch directory, which is made when it is first needed */
    struct git_scratch *scratch;
};

void merger_release(struct merger *merger);

enum merge_result {
    MERGE_FAILED = -1,
    MERGE_CLEAN,
    MERGE_MARKED,     /* lines overlap: the result has both sides, between git's conflict markers */
    MERGE_IMPOSSIBLE, /* a deletion against an edit, or differing binaries or symlinks: no result */
};

/*
 * `base` is what both sides began with, or NULL if that is not known. Its bytes are needed only if
 * all three digests differ. Where they do not match its digest, it counts as not known.
 */
enum merge_result merge_file(struct merger *merger, const struct file_contents *base,
                             const struct file_contents *host, const struct file_contents *run,
                             struct file_contents *merged, struct error *error);
/* Whether the bytes still have a conflict marker that merge_file wrote. */
bool merge_has_marker(const struct buffer *bytes);
