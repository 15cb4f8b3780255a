/* Shows another directory in the place of one of the host's, as an acceptance check needs. */
#pragma once

#include "plan/mounts.h"

/* The same mounts, with the files of `source` in place of the host's in `root`, less those `kept`.
 */
struct mounts mounts_redirect(struct arena *arena, const struct mounts *mounts, const char *root,
                              const char *source, const struct strings *kept);
