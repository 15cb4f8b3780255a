/*
 * The first half of a landing, which changes none of the host's files. It checks for conflicts,
 * plans the steps, and writes each new version as a "draft" near its final place, so that swap.h
 * has only to rename it.
 */
#pragma once

#include "base/error.h"
#include "changes/journal.h"

/*
 * Completes the step for each of the journal's files and moves. Fails with apply_conflict unless
 * each file is its `before` version, and nothing is in the way of a new one.
 */
int drafts_plan(struct journal *journal, struct error *error);
/* Writes each new version as a draft, and syncs it. */
int drafts_write(struct journal *journal, int source_fd, struct error *error);
/*
 * Removes each step's spare file with that suffix and, for a step that overwrites its file, the one
 * with `in_place_suffix` too. -1 with errno set.
 */
int drafts_remove(struct journal *journal, const char *suffix, const char *in_place_suffix);
/* Syncs each directory in which the landing adds or removes an entry. -1 with errno set. */
int drafts_sync_folders(struct journal *journal);
