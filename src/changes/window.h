/*
 * Shows git only the part of a large text file that is around its edit. Git takes about 100 bytes
 * of memory for each line that it is given, and time to match.
 *
 * That is done only where a single run of lines was added, removed or wholly replaced. Git then
 * finds the same hunk in the part as in the whole, which a commit's proof relies on.
 */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

/* What both versions have in common, and git is not shown. Both are whole lines. */
struct window {
    size_t bytes_above;
    size_t bytes_below;
    size_t lines_above;
};

/* False if git must see all of the two texts. */
bool window_find(const struct buffer *before, const struct buffer *after, struct window *window);
