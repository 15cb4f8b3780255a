/* Shows another directory in the place of one of the host's, as an acceptance check needs. */
#pragma once

#include "plan/mounts.h"

/*
 * Copies `mounts`, and makes each bind of the host's files in `root` come from `source` instead.
 * The binds at the `kept` paths stay as they are.
 */
struct mounts mounts_redirect(struct arena *arena, const struct mounts *mounts, const char *root,
                              const char *source, const struct strings *kept);
