/*
 * Brings a run's commits into the host's repository. The client does that with the user's own git,
 * which treats the bundles as it would a fetch from an untrusted remote.
 */
#pragma once

#include "changes/land.h"
#include "receipt/git.h"

struct commits {
    struct git_works works; /* their bundles are absolute, and checked against the receipt */
    const char *run_id;
    const char *run_folder;
    const struct staged_moves *moves; /* of the patch that lands with them */
};

/* Whether a receipt's ref names and ids are safe to pass to git as arguments. */
bool git_work_is_valid(const struct git_work *work);

/*
 * Checks that the commits can be adopted, and adds nothing to the repository but unreferenced
 * objects. Unless `files` is NULL, the last commits must match the workspace's tracked files and
 * these files. The directory `tree` has their new versions, or is NULL if the workspace has them.
 */
int commits_check(const struct commits *commits, const struct locked_workspace *workspace,
                  const struct staged_files *files, const char *tree, struct error *error);
/* Updates the refs and the index, once the patch has landed. No working file changes. */
int commits_adopt(const struct commits *commits, const struct locked_workspace *workspace,
                  struct error *error);
/* Whether a run's directory has a bundle that has not been adopted. */
bool commits_await_adoption(int run_fd);
