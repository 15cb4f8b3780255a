/* Words a commit's message from what the agent wrote, so that none of it steers git or a forge. */
#pragma once

#include "client/saved_run.h"
#include "git/host.h"

/*
 * Appends the messages of the run's commits, or else its answer, or else the names of its files.
 * The commits that `earlier` made are left out; it may be NULL.
 */
void branch_message_write(const struct host_git *git, const struct saved_run *run,
                          const struct saved_run *earlier, struct buffer *out);
