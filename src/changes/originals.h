/*
 * Keeps whole versions of a patch's text files in the run's directory, each named by its digest. A
 * patch has only a few lines around each change, and a later three-way merge needs the rest.
 */
#pragma once

#include "base/buffer.h"
#include "receipt/stage.h"

/* These two give -1 with errno set. */
int originals_add(const char *run_folder, const struct digest *digest, const struct buffer *bytes);
/* One sync for all, since a sync for each file would take longer than its merge. */
int originals_sync(const char *run_folder);
/* Fills `bytes`. False, with `bytes` empty, if that version is absent or damaged. */
bool originals_read(const char *run_folder, const struct digest *digest, struct buffer *bytes);
