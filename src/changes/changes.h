/*
 * One pipeline serves every run: list what changed, classify it, make the patch, check it, land it.
 * What a run writes directly takes its list from the host's own files, and stops after the second
 * step.
 */
#pragma once

#include "changes/check.h"
#include "changes/submodules.h"
#include "receipt/receipt.h"

struct changes_spec {
    const struct plan *plan;
    const struct stage_plan *stage; /* the rest may be NULL */
    const struct git_plan *git;
    const char *state;       /* the agent's */
    const char *events_path; /* no change of the run's */
};

struct changes_result {
    const struct changes_record *record; /* NULL unless the contract records changes */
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
    struct disarmer *disarmer;
    struct watched writable;
    struct watched protected;
    struct check_views views;
};

/*
 * Makes the staged copy and the private git directories, and notes the state of the host's files.
 * changes_release must follow even if this fails.
 */
int changes_open(struct changes *changes, struct error *error);
/*
 * After the command's last process is gone, whatever the verdict: saves the work, and judges. A
 * prepared file that is still there counts as added; one that is gone never existed.
 */
struct changes_result changes_inspect(struct changes *changes, const char *session_id);
/* Moves away what `plan->absent` forbids, and looks for changes that Landlock could not prevent. */
void changes_check_protected(struct changes *changes);

/* May be called more than once, and without changes_open. */
void changes_release(struct changes *changes);
