/*
 * `git apply` rewrites the whole file for each hunk, which takes minutes for thousands of hunks in
 * a large file. Given as one hunk, with the lines between them as context, they take it a single
 * pass.
 */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

/* Whether one file's part of a patch has enough hunks for that. */
bool hunks_are_many(const char *part, size_t size);
/*
 * Appends that part with its hunks joined. `base` is the version that it is to be applied to.
 * False, with nothing appended, unless the numbers of every hunk are exact.
 */
bool hunks_join(const char *part, size_t size, const struct buffer *base, bool reverse,
                struct buffer *out);
