/* Finds where in a JSON text a value is, since a parsed tree does not say. */
#pragma once

#include "base/buffer.h"

struct json_place {
    size_t line;  /* from 1: that of a member's key, or else of the value's start */
    size_t start; /* offsets of the value's bytes */
    size_t end;
    size_t followed; /* how many bytes of the pointer led here */
};

/*
 * Follows a JSON pointer as far as the text has it. `pointer` may go on with ": " and a message, as
 * a reader's errors do. Of duplicate keys it takes the last.
 */
struct json_place json_place_of(const struct buffer *text, const char *pointer);
