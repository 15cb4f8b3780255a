/* Runs git in a sandbox, with the run's boundary made read-only, through a script in confined/. */
#pragma once

#include "git/records.h"
#include "git/repository.h"
#include "plan/plan.h"
#include "worker/uplink.h"

/* Where a script finds the private git directory that it works on, which is writable. */
#define RUN_GIT_INSIDE (INSIDE_FOLDER "/git-run")

extern const char git_save_script[], git_resume_script[], git_reftable_script[], git_tree_script[],
    git_checkout_script[], git_snapshot_script[], git_locked_script[];

struct git_runner {
    const struct uplink *uplink;
    const struct plan *plan;
    size_t stagings;
};

struct git_script {
    const char *text;
    const char *staging;
    struct strings arguments;
    const char *private_folder; /* or NULL */
    struct mounts mounts;
    const char *more_path; /* a folder inside to look for git in last, or NULL */
    size_t id_size;
    unsigned seconds;
};

/* A new folder in the scratch one: a copy of `repository`, or empty for NULL. NULL with an error.
 */
const char *git_staging_create(struct git_runner *runner, const struct git_repository *repository,
                               struct error *error);
/* The records are in the uplink's arena. */
int git_script_run(const struct git_runner *runner, const struct git_script *script,
                   struct git_records *records, struct error *error);
/* `words` ends with NULL. */
struct strings git_arguments(struct arena *arena, const char *const *words);
