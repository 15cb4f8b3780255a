/* The end of a check's or a set-up's output, as text. */
#pragma once

#include "base/buffer.h"

/* Keeps only the last `most` bytes, with a space in place of any NUL. */
void tail_add(struct buffer *tail, const char *bytes, size_t size, size_t most);
/* Points to the last `most` bytes, less a first line that may have been cut. */
const char *tail_lines(const struct buffer *tail, size_t most);
