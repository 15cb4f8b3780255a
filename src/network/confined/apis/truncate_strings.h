/*
 * Cuts the long strings of a JSON text short, as it arrives. Prompts and answers are most of a
 * request or reply and none of the gateway's business, so what is left is small and quick to parse.
 */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

enum {
    TRUNCATED_STRING_BYTES = 256
};

/* Starts zeroed. */
struct truncator {
    bool in_string;
    bool escaped;  /* the last byte was a backslash that starts an escape */
    bool dropping; /* the rest of this string */
    size_t digits; /* still to come of a \uXXXX */
    size_t length;
};

void truncate_strings(struct truncator *truncator, struct buffer *out, const char *bytes,
                      size_t size);
