/* From a signed record and its patch to what a landing is to do. Both are treated as hostile. */
#pragma once

#include "base/places.h"
#include "changes/land.h"
#include "changes/patch.h"

struct application {
    const struct stage_record *record;
    const struct buffer *patch; /* it has the record's digest */
    const char *run_folder;
    const struct places *places;
    const char *workspace;
    bool reverse;
    struct staged_files excluded; /* in the patch, but taken out of the record */
};

/* PATCH_DAMAGED unless these are paths that a run could have changed. */
int application_check_paths(const struct application *application, const struct staged_files *files,
                            struct error *error);
/*
 * Checks every path, and has git produce the new versions from the files in `workspace_fd`, in a
 * new directory in `parent`. Failure is PATCH_DAMAGED for what no run could have left, and
 * otherwise -1.
 */
int application_unpack(const struct application *application, int workspace_fd, const char *parent,
                       struct git_scratch **unpacked, struct error *error);
/* Whether the patch's files are already as they would be afterwards. */
bool application_has_files(const struct application *application, int workspace_fd);

/*
 * The patch's files, or with `without_files` none, and those of its moves that are still to be
 * made. It adds to `unpacked` what goes with those.
 */
int application_plan(struct arena *arena, const struct application *application, int workspace_fd,
                     const struct git_scratch *unpacked, bool without_files,
                     struct landing_spec *spec, struct error *error);
/* Puts on the disk all that a later `apply --reverse` needs: the patch, and what no patch holds. */
int application_secure(const struct application *application, int workspace_fd,
                       const struct staged_files *files, struct error *error);

/* In a run's directory: the old versions of what its landings replaced outside the patch. */
#define REPLACED_NAME "replaced"
