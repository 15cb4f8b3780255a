/* Adopts a run's commits with the host's own git, as a fetch from an untrusted remote would. */
#pragma once

#include "changes/land.h"
#include "receipt/git.h"

struct commits {
    struct git_works works; /* their bundles are absolute, and checked against the receipt */
    const char *run_id;
    const char *run_folder;
    const struct staged_moves *moves; /* of the patch that lands with them */
};

/* Whether a receipt's names and ids are fit to be git's arguments. */
bool git_work_is_valid(const struct git_work *work);

/*
 * Whether they can be adopted; it adds only unreferenced objects. Unless `files` is NULL, the last
 * commits must hold the workspace's tracked files and these. `tree` has their new versions, or is
 * NULL if the workspace does.
 */
int commits_check(const struct commits *commits, const struct locked_workspace *workspace,
                  const struct staged_files *files, const char *tree, struct error *error);
/* Once the files are in place. No working file changes. */
int commits_adopt(const struct commits *commits, const struct locked_workspace *workspace,
                  struct error *error);
/* Whether a run's directory has a bundle that has not been adopted. */
bool commits_await_adoption(int run_fd);
