/* Saves a private directory's work in the run's folder. Git finds and packs it: see save.sh. */
#pragma once

#include "base/digest.h"
#include "git/script.h"

struct git_saving {
    const struct git_repository *repository;
    bool is_first;   /* of the plan's, so the workspace's if that has one */
    bool kept;       /* the directory outlives the run */
    bool new_module; /* the host has no copy of it */
    bool adoptable;  /* the host has a working tree for it, or never had one */

    /* git_bundle_save sets these. */
    const char *staging; /* it now has the bundle's objects too */
    struct git_records work;
    const char *bundle; /* NULL if there is nothing new */
    struct digest digest;
    const char *large_files; /* a folder, laid out as Git LFS's store is; or NULL */
};

/* The files' names start with `stem`. The bundle is on the disk when it returns. */
int git_bundle_save(struct git_runner *runner, struct git_saving *saving, const char *stem,
                    struct error *error);
