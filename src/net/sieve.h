/*
 * Takes the chunk of usage out of a streamed chat completion whose client did not ask for one. It
 * has no choices, and such a client may well read the first choice of every chunk.
 */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

/* Starts zeroed. Only an unfinished line waits in it, which no client could use yet. */
struct sieve {
    struct buffer line;
    struct buffer passed;
    bool in_long_line;
};

void sieve_add(struct sieve *sieve, const char *bytes, size_t size);
/* No more will come. */
void sieve_end(struct sieve *sieve);
/* Takes what has passed, which may be nothing. */
size_t sieve_take(struct sieve *sieve, char *out, size_t room);
void sieve_release(struct sieve *sieve);
