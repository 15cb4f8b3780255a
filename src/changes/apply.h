/*
 * Turns a run's signed record and its patch into the files and moves for land.h. Both are treated
 * as hostile, since they may come from another machine.
 */
#pragma once

#include "base/places.h"
#include "changes/land.h"
#include "changes/patch.h"

struct application {
    const struct stage_record *record;
    const struct buffer *patch; /* already checked against the record's digest */
    const char *run_folder;
    const struct places *places;
    const char *workspace;
    bool reverse;
    bool is_part; /* the patch has more files than the record */
};

/*
 * Returns PATCH_DAMAGED unless a run could have changed these files, and made the record's moves.
 */
int application_check_paths(const struct application *application, const struct staged_files *files,
                            struct error *error);
/* Returns PATCH_DAMAGED for a record that no run could have made, and -1 if it must not land. */
int application_check(const struct application *application, struct error *error);
/*
 * After that check, has git produce the new versions from the files in `workspace_fd`, in a new
 * directory in `parent`. It returns likewise.
 */
int application_unpack(const struct application *application, int workspace_fd, const char *parent,
                       struct git_scratch **unpacked, struct error *error);

/*
 * Fills `spec` with the record's files and moves. Files that go with those moves, such as a
 * submodule's `.git` file, are added to `source_fd`. `others_are_aside` is for a reversal that
 * leaves some of the host's files set aside.
 */
int application_plan(struct arena *arena, const struct application *application, int workspace_fd,
                     int source_fd, bool others_are_aside, struct landing_spec *spec,
                     struct error *error);
/*
 * Syncs all that `apply --reverse` will need: the patch, the receipt, and copies of the old files
 * that no patch holds. Otherwise a power cut could leave a changed workspace, and no record of what
 * changed it.
 */
int application_secure(const struct application *application, int workspace_fd,
                       const struct staged_files *files, struct error *error);

/* In a run's directory: the old versions of what its landings replaced outside the patch. */
#define REPLACED_NAME "replaced"
