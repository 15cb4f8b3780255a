/*
 * Creates a run's private git directories, and afterwards saves their commits as bundles and
 * describes them for the receipt.
 */
#pragma once

#include "git/worktree.h"
#include "receipt/receipt.h"
#include "worker/uplink.h"

/* Creates the planned directories, if there are any. NULL with an error. */
struct git_run *git_run_open(const struct uplink *uplink, const struct plan *plan,
                             const struct git_plan *git, struct error *error);
/* Starts the workspace's repository from the commits that another run has saved, if it has any. */
void git_run_carry(struct git_run *run, const char *run_folder);
/* Notes where the run has moved a submodule's working tree. `root` is NULL if it was removed. */
void git_run_note_root(struct git_run *run, const char *git_folder, const char *root);
/*
 * For a workspace whose repository has reftables, starts git to find the refs that the host's HEAD
 * named at launch and names now, which are NULL for a detached HEAD, and returns 1. For any other
 * workspace returns 0, and sets neither. -1 with an error.
 */
int git_run_host_branches(struct git_run *run, const char **at_launch, const char **now,
                          struct error *error);
/* Appends the blob that the host's index named at launch. False if it cannot, or past `most` bytes.
 */
bool git_run_read_blob(struct git_run *run, const struct tracked_file *file, size_t most,
                       struct buffer *bytes);
/*
 * Saves the commits, and reports a failure to the supervisor. NULL without a private directory.
 * Call it after each round: the directories live on, and each call's result replaces the last.
 */
const struct git_record *git_run_finish(struct git_run *run);

/*
 * Whether the files that the run sees outside its workspace are known to be as HEAD had them at
 * launch.
 */
bool git_run_is_clean_outside(struct git_run *run);
/*
 * After git_run_finish: the directory of a clean checkout of the last commit. NULL with an error.
 */
const char *git_run_check_out(struct git_run *run, struct error *error);
/*
 * After git_run_finish: fills the record's `edited_hooks`, and warns the user. A staged run's edits
 * show only in `changes`, which may be NULL.
 */
void git_run_check_hooks(struct git_run *run, const struct changes_record *changes);
