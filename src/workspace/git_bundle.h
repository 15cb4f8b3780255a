/*
 * Saving a private directory's work. Git packs it in a sandbox, from a staging repository that
 * takes nothing of the run's but its objects, so no hook, setting or replacement applies. The
 * bundle's header is written here, because git leaves out a new ref to an old commit.
 */
#pragma once

#include "workspace/git_work.h"

/* For `sh -c`, with the staging folders as its arguments. */
extern const char git_bundle_script[];

struct git_saving {
    const struct git_repository *repository;
    struct git_work work;
    const char *staging;
    /* git_bundle_write sets each to NULL if it has nothing new to put there. */
    const char *bundle;
    const char *large_files; /* a folder, laid out as Git LFS's store is */
};

int git_bundle_stage(const struct git_saving *saving, struct error *error);
/* After the script. The bundle is on the disk when it returns. */
int git_bundle_write(struct git_saving *saving, struct error *error);
/* Adds the shell commands that bring a bundle into the host's repository as that is now. */
void git_bundle_adopt(struct arena *arena, const struct git_saving *saving,
                      const struct git_refs *origin, const char *run_id, struct strings *commands);
