/* What a boundary allows once its paths are resolved, and the one test of containment. */
#pragma once

#include "contract/contract.h"

/* Paths are absolute and free of links. Call authority_sort after adding any. */
struct authority {
    struct grants grants;
    struct strings deny;
    struct strings protect; /* read-only, unless a grant names the path or one below it */
    struct host_rules network;
    struct endpoints endpoints;
    unsigned features;
};

void authority_sort(struct authority *authority);

/* The access to `path` itself. */
enum access authority_access(const struct authority *authority, const char *path);
/* The access that the grants alone give, before `deny` and `protect`. */
enum access authority_granted(const struct authority *authority, const char *path);
bool authority_denies(const struct authority *authority, const char *path);
/* Whether a grant has this very path. */
bool authority_names(const struct authority *authority, const char *path);

/*
 * Whether `have` allows all that `need` does. `missing` gets the smallest delta that would make it
 * so. Where a deny stands in the way no delta can, and `denied` gets that path; else NULL.
 */
bool authority_contains(struct arena *arena, const struct authority *have,
                        const struct authority *need, struct delta *missing, const char **denied);

/*
 * Turns a list of needs into an authority. A need for a directory does not ask for the paths inside
 * it that `have` denies or protects.
 */
struct authority authority_of_needs(struct arena *arena, const struct delta *needs,
                                    const struct authority *have);

/* Its first few entries, in words: "read /a, reach b.example and 2 more". */
const char *delta_describe(struct arena *arena, const struct delta *delta);
