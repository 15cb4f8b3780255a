/* The part of a landing that changes none of the host's files: checking, planning and drafts. */
#pragma once

#include "base/error.h"
#include "changes/journal.h"

/*
 * Gives the journal's files and moves their steps. It is apply_conflict unless each file is its
 * `before` version, and nothing is in the way of what is new.
 */
int drafts_plan(struct journal *journal, struct error *error);
/* Writes each new version beside its place, and syncs it. */
int drafts_write(struct journal *journal, int source_fd, struct error *error);
/*
 * Removes each step's spare file with that suffix and, for a step that overwrites its file, the one
 * with `in_place_suffix` too. -1 with errno set.
 */
int drafts_remove(struct journal *journal, const char *suffix, const char *in_place_suffix);
/* Each directory in which an entry comes or goes. -1 with errno set. */
int drafts_sync_folders(struct journal *journal);
