/*
 * The second half of a landing, which changes the host's files. An old file is renamed and never
 * replaced, so undoing needs no disk space. Each function can be cut short anywhere, and be called
 * again.
 */
#pragma once

#include "base/error.h"
#include "changes/journal.h"

/*
 * Puts the drafts in place. Fails with apply_conflict if the host has changed a file meanwhile.
 * When `resumed` after a crash, the host's version stays instead, and the run's is put beside it.
 * An error leaves errno set.
 */
int swap_make(struct journal *journal, bool resumed, struct error *error);
/*
 * These return -1 with errno set. Undoing leaves a file that the host has edited since it landed.
 */
int swap_undo(struct journal *journal);
int swap_clean_up(struct journal *journal);
