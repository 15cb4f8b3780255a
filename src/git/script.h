/*
 * Runs one of the scripts in confined/, in a sandbox that has the run's boundary made read-only. A
 * script starts in a "staging" repository, which is a fresh copy of the host's as it was at launch,
 * so git obeys none of the run's hooks or settings.
 */
#pragma once

#include "base/lists.h"
#include "git/records.h"
#include "git/repository.h"
#include "plan/plan.h"
#include "worker/uplink.h"

/* Where a script finds the private git directory that it works on. It may write there. */
#define RUN_GIT_INSIDE (INSIDE_FOLDER "/git-run")

extern const char git_save_script[], git_resume_script[], git_reftable_script[], git_tree_script[],
    git_checkout_script[], git_snapshot_script[], git_locked_script[], git_blob_script[],
    git_carry_script[];

struct git_runner {
    const struct uplink *uplink;
    const struct plan *plan;
    size_t stagings;
};

struct git_script {
    const char *text;
    const struct git_repository *repository;
    struct strings arguments;
    unsigned seconds;
    bool gets_private_dir;  /* the repository's private directory is mounted at RUN_GIT_INSIDE */
    const char *input_name; /* a file to put in the staging repository first, or NULL */
    struct git_bytes input;
    struct mounts mounts;
    const char *more_path; /* a directory in the sandbox to search for git last, or NULL */

    /* The script's working directory. If it is NULL, git_script_run makes one from `repository`. */
    const char *staging;
    struct git_records records; /* what the script printed, in the uplink's arena */
};

/* Lets the script read the host's `source` at `path`. `type` is S_IFDIR or S_IFREG. */
void git_script_bind(struct arena *arena, struct git_script *script, const char *path,
                     const char *source, mode_t type);
int git_script_run(struct git_runner *runner, struct git_script *script, struct error *error);
