/* The host's files before and after a run: private git, the change record, protected paths. */
#pragma once

#include "supervise/run.h"

/*
 * After the prepared files exist and agent_open has its lock. Sets `run->workspace`, makes the
 * private git directory, and notes the state of the files.
 */
int workspace_open(struct run *run, struct error *error);
/*
 * After the command's last process is gone, whatever the verdict, and after untouched prepared
 * files are removed. Moves aside what `plan->absent` forbids, saves git's work, fills the receipt's
 * `changes` and `git`, and judges, `require_changes` included. A prepared file that is still there
 * counts as added; one that is gone never existed.
 */
void workspace_finish(struct run *run);
/* After the acceptance check, which may use git. It may judge. Takes a run in any state. */
void workspace_close(struct run *run);
