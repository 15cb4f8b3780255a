/*
 * One pipeline serves every run: list what changed, classify it, make the patch, check it, land it.
 * What a run writes directly takes its list from the host's own files, and stops after the second
 * step.
 */
#pragma once

#include "changes/check.h"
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

/* Makes the staged files and git's, and notes the state of the rest. NULL with an error. */
struct changes *changes_open(const struct uplink *uplink, const struct changes_spec *spec,
                             struct error *error);
/*
 * After the command's last process is gone, whatever the verdict: saves the work, and judges. A
 * prepared file that is still there counts as added; one that is gone never existed.
 */
struct changes_result changes_inspect(struct changes *changes, const char *session_id);
/* Moves away what `plan->absent` forbids, and looks for changes that Landlock could not prevent. */
void changes_check_protected(struct changes *changes);

struct check_views *changes_views(struct changes *changes);
/* NULL for a direct run. */
struct stage_run *changes_stage(const struct changes *changes);
void changes_release(struct changes **changes);
