/* Has a confined git read a patch, and make files from it. */
#pragma once

#include "changes/files.h"
#include "git/runner.h"

/* What patch_unpack returns, in place of -1, for a patch that is not the one its files describe. */
enum {
    PATCH_DAMAGED = -2
};

/*
 * Leaves the `after` versions of `files` in git's working tree, by patching copies of the `before`
 * versions in `base_fd`. With `reverse`, `files` must already be reversed. Fails with
 * apply_conflict if a file in the base is another version.
 */
int patch_unpack(const struct git_scratch *git, const struct staged_files *files, int base_fd,
                 const struct buffer *patch, bool reverse, struct error *error);

struct patch_count {
    const char *path;
    bool binary;
    uint64_t added;
    uint64_t removed;
};

struct patch_counts LIST(struct patch_count);

/* Counts the lines that the patch adds and removes, for each path that it names. */
int patch_count(struct arena *arena, const struct git_scratch *git, const struct buffer *patch,
                struct patch_counts *counts, struct error *error);
/* Appends what the patch does to those files. */
int patch_select(const struct git_scratch *git, const struct buffer *patch,
                 const struct staged_files *files, struct buffer *selected, struct error *error);
/* Has git pair the deleted and the added among the patch's `files` that are alike. */
int patch_find_renames(struct arena *arena, const struct git_scratch *git,
                       const struct buffer *patch, const struct staged_files *files,
                       struct staged_moves *renames, struct error *error);
