/* The references of RFC 3986, by which schemas name each other. Nothing is ever fetched. */
#pragma once

#include "base/arena.h"

/* `base` is absolute, with no fragment. The result has the reference's fragment, if it has one. */
char *uri_resolve(struct arena *arena, const char *base, const char *reference);
/* In place. */
void percent_decode(char *text);
