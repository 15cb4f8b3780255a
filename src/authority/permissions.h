/* What one launch may do on this host: its boundary, its ceiling, and tallybox's own files. */
#pragma once

#include "authority/ceiling.h"

/* It points into itself, so it stays where it was opened. */
struct permissions {
    struct resolver resolver;
    struct own_files own;
    struct host host;
    const char *boundary_file; /* absolute, or NULL */
    struct resolved_boundary boundary;
    const struct resolved_ceiling *ceiling; /* or NULL */
    struct grants reached; /* other host paths that the contract has tallybox use */
};

/* Finds the home and tallybox's own files. */
int permissions_open(struct permissions *permissions, struct arena *arena,
                     const struct launch_context *context, struct error *error);
/* After the resolver has its workspace. */
int permissions_load_boundary(struct permissions *permissions, const struct contract *contract,
                              struct error *error);
/* Takes NULL for none. */
int permissions_load_ceiling(struct permissions *permissions, const char *path,
                             struct error *error);
/* Refuses a boundary or ceiling file that the run could write, and pins the approver's key. */
int permissions_check_files(struct permissions *permissions, struct error *error);

/*
 * Resolves a path that tallybox itself will use for the contract's `field`. It is path_escapes if
 * a link that the child could have made leads it out of the boundary, boundary_denied if it is
 * tallybox's key or state, and exceeds_ceiling if a ceiling does not grant it.
 */
int permissions_reach(struct permissions *permissions, const char *field, const char *path,
                      enum access access, struct resolved *resolved, struct error *error);

/* boundary_denied if one of the grants is for a secret. */
int permissions_check_secrets(const struct permissions *permissions, const struct grants *grants,
                              struct error *error);
/* boundary_denied unless `missing` and `denied`, from authority_contains, could be granted. */
int permissions_check_expandable(const struct permissions *permissions, const struct delta *missing,
                                 const char *denied, struct error *error);
