/* Finds the `@path` imports in an instruction file's Markdown. */
#pragma once

#include "base/text.h"

enum {
    IMPORTS_MAX = 10000
};

/*
 * Appends `text` to `kept`, and gives the paths as written, less any #fragment. Code holds no
 * import. With `strips_comments` neither does an HTML comment, and one that starts a line is not
 * kept. The list stops once it is longer than IMPORTS_MAX.
 */
struct strings imports_find(struct arena *arena, const char *text, bool strips_comments,
                            struct buffer *kept);
