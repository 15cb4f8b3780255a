/* Tells whether a run touched a private directory's refs, without opening a file in it. */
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
 * With NULL for `skipped` it covers all that the directory holds. Otherwise the directory is a git
 * directory, of which it covers the refs, less the other repositories in the sorted `skipped`.
 */
struct git_fingerprint git_fingerprint_take(const char *folder, const struct strings *skipped);
/* Costs no more than git_fingerprint_take did, however many files a run has added since. */
bool git_fingerprint_differs(const struct git_fingerprint *earlier);
