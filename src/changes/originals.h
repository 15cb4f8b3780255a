/*
 * Keeps whole versions of a patch's text files in the run's directory, each named by its digest. A
 * patch has only a few lines around each change, and a later three-way merge needs the rest.
 */
#pragma once

#include "base/buffer.h"
#include "receipt/stage.h"

/* `flags` are those of file_publish. -1 with errno set. */
int originals_add(const char *run_folder, const struct digest *digest, const struct buffer *bytes,
                  int flags);
/* Fills `bytes`. False, with `bytes` empty, if that version is absent or damaged. */
bool originals_read(const char *run_folder, const struct digest *digest, struct buffer *bytes);
