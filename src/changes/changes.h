/*
 * The worker's entry to all that a run does to files. One pipeline serves every run: list what
 * changed, classify it, make the patch, check it, land it. A "staged" run works in a copy of the
 * workspace, and takes all of the steps. A "direct" run writes the host's own files, and stops
 * after the second.
 *
 * Here "the host" is the user's side of the sandbox: the real files, and whoever edits them
 * meanwhile.
 */
#pragma once

#include "changes/check.h"
#include "changes/submodules.h"
#include "receipt/receipt.h"

struct changes_spec {
    const struct plan *plan;
    const struct stage_plan *stage; /* NULL for a direct run */
    const struct git_plan *git;
    const char *state;       /* the agent's state directory, or NULL */
    const char *events_path; /* a file whose changes are not the run's, or NULL */
};

struct changes_result {
    const struct changes_record
        *record; /* less the patch; NULL unless the contract records changes */
    const struct stage_record *stage;
    const struct git_record *git;
};

/* Some of the host's files, and their state at launch. */
struct watched {
    struct tree_scope scope;
    struct tree *before; /* NULL if they are not watched */
};

/* The caller sets `uplink` and `spec`, and changes_open sets the rest. */
struct changes {
    const struct uplink *uplink;
    struct changes_spec spec;
    struct stage_run *stage; /* NULL for a direct run */
    struct git_run *git;
    struct submodules submodules;
    struct disarmer *disarmer; /* may be opened beforehand */
    struct watched writable;
    struct watched protected;
    struct check_views views;
    bool is_inspected; /* since the files were last opened */
    unsigned rounds;   /* that are over */
};

/*
 * Makes the staged copy and the private git directories, and notes the state of the host's files.
 * changes_release must follow even if this fails.
 */
int changes_open(struct changes *changes, struct error *error);
/* Puts the run's files back for its command, after a check or a set-up has used the view. */
int changes_reopen(struct changes *changes, struct error *error);
/*
 * Call once the command's last process is gone, whatever the verdict. Saves the run's work, and
 * reports findings to the supervisor. A file that tallybox prepared for the run counts as added if
 * it is still there, and otherwise as never having existed.
 */
struct changes_result changes_inspect(struct changes *changes, const char *session_id);
/* The whole record, with the patch as it is now: a merge of the host's edits makes that anew. */
const struct changes_record *changes_with_patch(const struct changes *changes,
                                                const struct changes_result *result);
/*
 * Renames what the run created at a path in `plan->absent`, sets aside the git hooks and settings
 * that it left, and looks for changes to protected files that Landlock alone could not prevent.
 */
void changes_check_protected(struct changes *changes);

/* May be called more than once, and without changes_open. */
void changes_release(struct changes *changes);
