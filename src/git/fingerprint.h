/*
 * Tells whether a run touched a repository's refs or hooks, from the files' inodes, sizes and
 * change times alone. A run that left git alone then costs no git process.
 */
#pragma once

#include "base/digest.h"
#include "git/repository.h"

struct git_fingerprint {
    const char *folder;
    const struct strings *skipped;
    struct digest digest;
    size_t entries;
};

/*
 * With NULL for `skipped`, covers all that the directory holds. Otherwise the directory is a git
 * directory, and the fingerprint covers its refs, but not the other repositories in `skipped`,
 * which is sorted.
 */
struct git_fingerprint git_fingerprint_take(const char *folder, const struct strings *skipped);
/* Stops early if a run has added files, so that a run cannot make the comparison slow. */
bool git_fingerprint_differs(const struct git_fingerprint *earlier);
