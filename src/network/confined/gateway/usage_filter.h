/*
 * Takes the chunk of usage out of a streamed chat completion whose client did not ask for one. It
 * has no choices, and such a client may well read the first choice of every chunk.
 */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

/* Starts zeroed. Only an unfinished line waits in it, which no client could use yet. */
struct usage_filter {
    struct buffer line;
    struct buffer passed;
    bool in_long_line;
};

void usage_filter_add(struct usage_filter *filter, const char *bytes, size_t size);
/* No more will come. */
void usage_filter_end(struct usage_filter *filter);
/* Takes what has passed, which may be nothing. */
size_t usage_filter_take(struct usage_filter *filter, char *out, size_t room);
void usage_filter_release(struct usage_filter *filter);
