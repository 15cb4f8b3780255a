/*
 * Saves the new commits of a private git directory as a bundle in the run's directory. Git finds
 * and packs them in a sandbox: see confined/save.sh.
 */
#pragma once

#include "base/digest.h"
#include "git/script.h"

/* In a run's directory, once the host has adopted its first bundle. */
#define ADOPTED_NAME "adopted"

struct git_saving {
    const struct git_repository *repository;
    bool is_first;   /* the plan's first repository: the workspace's, if it has one */
    bool kept;       /* the private directory outlives the run */
    bool new_module; /* a submodule that the run cloned, and that the host lacks */
    bool adoptable;  /* false for a submodule whose working tree the run removed */

    /* git_bundle_save sets these. */
    const char *staging; /* the script's staging repository, with the bundle's objects */
    struct git_records work;
    const char *bundle; /* NULL if there is nothing new */
    struct digest digest;
    const char *large_files; /* new Git LFS files, laid out as in its store; or NULL */
};

/* Writes STEM.bundle and STEM.lfs. The bundle has been synced when this returns. */
int git_bundle_save(struct git_runner *runner, struct git_saving *saving, const char *stem,
                    struct error *error);
/* Removes what git_bundle_save wrote. */
void git_bundle_remove(const char *stem);
