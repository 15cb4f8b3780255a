/*
 * Makes a staged run's patch and record from its classified changes. This code only reads and
 * hashes the files. A confined git compares them.
 */
#pragma once

#include "changes/ignore.h"
#include "receipt/stage.h"

/*
 * Sets the record's `files` and `left_out`, and appends the patch. A file that the host has written
 * since `since_us` is marked as `host_changed`, even if the copy was made after that write.
 */
int collect_patch(struct arena *arena, const struct ignore_spec *spec, uint64_t since_us,
                  struct stage_record *record, struct buffer *patch, struct error *error);
