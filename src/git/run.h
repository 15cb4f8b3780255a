/* A run's private git directories, from their making to the saving of their work. */
#pragma once

#include "git/plan.h"
#include "receipt/receipt.h"
#include "worker/uplink.h"

/* NULL with an error. */
struct git_run *git_run_open(const struct uplink *uplink, const struct plan *plan,
                             const struct git_plan *git, struct error *error);
/* Where the run has moved a submodule's working tree on the host; NULL if it has removed it. */
void git_run_note_root(struct git_run *run, const char *git_folder, const char *root);
/*
 * The refs that the host's HEAD named at launch and names now, or NULL where it is detached.
 * Returns 1 if the workspace's repository has reftables, which take a job; otherwise 0, and sets
 * neither.
 */
int git_run_host_branches(struct git_run *run, const char **at_launch, const char **now,
                          struct error *error);
/* Saves the work, and judges. NULL without a private directory. */
const struct git_record *git_run_finish(struct git_run *run);

/* The rest is for after git_run_finish. This gives a clean checkout of the run's last commit. */
const char *git_run_check_out(struct git_run *run, struct error *error);
/* Fills the record's `edited_hooks`. A staged edit shows only in `changes`, which may be NULL. */
void git_run_check_hooks(struct git_run *run, const struct changes_record *changes);
