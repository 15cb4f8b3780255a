/*
 * From a staged run's classified changes to its patch and its record. It reads and hashes files, as
 * the change record does; only the confined git parses anything.
 */
#pragma once

#include "changes/ignore.h"
#include "receipt/stage.h"

/*
 * Sets the record's files and what is left out, and appends the patch. A file that the host has
 * written since `since_us` counts as changed by it, even if the copy was made later.
 */
int collect_patch(struct arena *arena, const struct ignore_spec *spec, uint64_t since_us,
                  struct stage_record *record, struct buffer *patch, struct error *error);
