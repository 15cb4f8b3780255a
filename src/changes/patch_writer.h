/* Has a confined git make a patch from files. */
#pragma once

#include "changes/files.h"
#include "git/runner.h"

/* Is given each file's bytes, so the patch holds what was hashed, whatever the host does next. */
struct patch_writer {
    const char *parent; /* of git's scratch directory, which is made for the first file */
    bool sha256_ids;
    struct arena arena;
    struct git_scratch *scratch;
    struct git_process importer;
    struct buffer unsent;
    struct buffer commits[2];
    size_t blobs;
    bool has_unclear_header;
    struct LIST(struct windowed_file) windowed; /* see window.h */
    uint64_t binary_bytes[2];                   /* those that would not compress, and the rest */
};

int patch_writer_add(struct patch_writer *writer, const struct staged_file *file,
                     const struct buffer *before, const struct buffer *after, struct error *error);
/* Fills `patch`, which must be empty. */
int patch_writer_finish(struct patch_writer *writer, struct buffer *patch, struct error *error);
void patch_writer_release(struct patch_writer *writer);

/* Whether git can compare and merge that version line by line. */
bool patch_is_text(const struct file_version *version, const struct buffer *bytes);
