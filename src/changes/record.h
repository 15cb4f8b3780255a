/* Makes the receipt's `changes`: a bounded list of the changed files, with their digests. */
#pragma once

#include "changes/list.h"
#include "receipt/receipt.h"

/* For changes to the host's own files. tree_close must not have been called on `after`. */
struct changes_record record_direct(struct arena *arena, const struct differences *differences,
                                    const struct tree *after, const char *workspace);
/* A record with the patch's files before those of `direct`. NULL if either argument is NULL. */
const struct changes_record *record_with_patch(struct arena *arena,
                                               const struct changes_record *direct,
                                               const struct stage_record *stage);
