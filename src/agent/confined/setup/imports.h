/* Finds the `@path` imports in an instruction file's Markdown. */
#pragma once

#include "base/text.h"

enum {
    IMPORTS_MAX = 10000
};

/*
 * Gives the imported paths as written, without any #fragment, and appends `text` to `kept`. Code
 * spans and blocks hold no imports. With `strips_comments`, nor do HTML comments, and a comment
 * that starts a line is left out of `kept`. The list stops once it is longer than IMPORTS_MAX.
 */
struct strings imports_find(struct arena *arena, const char *text, bool strips_comments,
                            struct buffer *kept);
