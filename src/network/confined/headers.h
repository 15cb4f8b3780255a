/* HTTP header fields. Names compare without case. */
#pragma once

#include "base/arena.h"

struct header {
    const char *name;
    const char *value;
};

struct headers LIST(struct header);

/* Copies the name and the value. */
void headers_add(struct arena *arena, struct headers *headers, const char *name, const char *value);
/* The first of that name, or NULL. */
const char *headers_get(const struct headers *headers, const char *name);
/* Whether the header can be written out again without being read as anything else. */
bool header_valid(const struct header *header);
/*
 * The headers to pass to the next hop: none about this connection or the body's framing, and none
 * named in `dropped`, which ends with NULL or is NULL.
 */
struct headers headers_onward(struct arena *arena, const struct headers *headers,
                              const char *const *dropped);
