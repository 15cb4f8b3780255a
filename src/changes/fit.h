/*
 * Fits the files of a saved patch to a workspace that may have changed since the run. Where both
 * have edited a file, the two edits are merged.
 */
#pragma once

#include "changes/apply.h"

struct fitted {
    struct staged_files files;    /* to land: from the version that the host has now */
    struct staged_files in_place; /* the host has their change already */
    struct strings merged;        /* those of `files` that get an edit of the host's too */
    struct strings conflicts;
    struct git_scratch *unpacked; /* has the new versions of `files`; the caller releases it */
};

struct fit_spec {
    const struct application *application; /* of the whole record */
    struct staged_files wanted;            /* for a reversal, already reversed */
    struct staged_moves moves;             /* to be made with them; never reversed */
    bool may_have_moved;                   /* the record's moves may have been made already */
    int workspace_fd;
    const char *scratch;
    const char *base_commit; /* where to look for an old version that the run did not keep */
};

/* A conflict is no error. Fails as application_unpack does. */
int fit_files(struct arena *arena, const struct fit_spec *spec, struct fitted *result,
              struct error *error);
