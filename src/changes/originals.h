/*
 * Keeps whole versions of a patch's text files in the run's directory, by their digests. A patch
 * has only a few lines around each change, and a later three-way merge needs the rest.
 */
#pragma once

#include "changes/merge.h"

struct originals LIST(const struct file_contents *);

/* These three give -1 with errno set. This one makes a file that is named by the digest. */
int originals_add(const char *run_folder, const struct digest *digest, const struct buffer *bytes);
/* Sorts the list, and makes one pack of it: creating many files would take longer than the patch.
 */
int originals_add_all(const char *run_folder, struct originals *versions);
/* One sync for all, since a sync for each file would take longer than its merge. */
int originals_sync(const char *run_folder);
/* Fills `bytes`. False, with `bytes` empty, if that version is absent or damaged. */
bool originals_read(const char *run_folder, const struct digest *digest, struct buffer *bytes);
