/*
 * The digest of a patch's lines, which a rebase leaves as it is. It covers each file's path, a
 * change of its mode, its added and removed lines byte for byte, and the ids of a binary file. It
 * also covers one unchanged line on either side, so that no line can be moved. Git seldom merges a
 * nearer edit.
 */
#pragma once

#include "base/digest.h"

#include <stdio.h>

#define PATCH_END_LINE "end\n"

/*
 * Reads what `git diff-tree -p --full-index` prints, with or without --binary, up to PATCH_END_LINE
 * or the end of the stream.
 */
struct digest patch_lines_digest(FILE *patch);
