/*
 * Leads a staged run's files through their life: makes the copy, collects the patch from it, and
 * prepares the patch's landing.
 */
#pragma once

#include "changes/apply.h"
#include "changes/check_files.h"
#include "changes/checked_change.h"
#include "changes/list.h"
#include "changes/session.h"
#include "git/run.h"

enum {
    NOTICED_MAX = 5 /* how many files of one kind the user gets a notice for */
};

struct stage_run {
    const struct uplink *uplink;
    const struct plan *plan;
    const struct stage_plan *stage;
    const struct git_plan *git;
    int host_fd;
    struct view view;
    const char *earlier;      /* the directory of the run that this one goes on from, or NULL */
    struct strings builds_on; /* the earlier runs whose unlanded work it has too */
    struct session session;
    bool is_open;          /* the view is the command's, and has not been collected */
    bool has_kept;         /* the run's directory holds a round's files */
    bool has_record;       /* the last round has a patch */
    bool rechecked;        /* the check has been repeated for an edit on the host */
    struct strings merged; /* with the host's edits, for any round's view; sorted */
    struct baseline baseline;
    struct edits edits;
    struct stage_record record;
    struct buffer patch;
    struct checked_change change;
    bool change_is_due; /* it was left for the view of a check that has not come */
    struct check_files check_files;
    struct git_run *git_run;
    int spares_fd; /* a directory for the files that go with the record's moves, or -1 */
};

/* A landing whose drafts are written, and which waits for the run's receipt. */
struct pending_landing {
    struct locked_workspace workspace;
    struct landing landing;
};

/* Call after the agent's state has been locked. `*opened` is to be released even on failure. */
int stage_run_open(struct stage_run **opened, const struct uplink *uplink, const struct plan *plan,
                   const struct stage_plan *stage, const struct git_plan *git, struct error *error);
/* Call before the launch. A follow-up gets the earlier run's commits, unless that has landed. */
void stage_run_use_git(struct stage_run *run, struct git_run *git);
/*
 * Makes the view the host's files as they are now, plus all that stage_run_collect has saved, for
 * another round. Before any such call, makes it as stage_run_open did. What is saved stays as it
 * is.
 */
int stage_run_reopen(struct stage_run *run, struct error *error);
void stage_run_release(struct stage_run **run);

/*
 * Saves the patch and the ignored files, whatever the verdict, and reports findings to the
 * supervisor. NULL if no patch could be made. Unless the view has been opened since the last call,
 * it only gives that call's result again.
 */
const struct stage_record *stage_run_collect(struct stage_run *run, const char *session_id);
/*
 * Notes for the proof that the view, before any job has changed it, is what the patch stands for.
 */
void stage_run_note_change(struct stage_run *run);
/* What the supervisor needs for the proof. NULL if there can be none. */
cJSON *stage_run_change_to_json(struct stage_run *run);
/* Holds the check's own files for review, after the check failed with their old versions. */
void stage_run_hold_check_files(struct stage_run *run);
bool stage_run_has_check(const struct stage_run *run);
/* Names the record's conflicts, of which there must be one, and a way on. */
const char *stage_run_conflict_text(const struct stage_run *run);
/* Merges the patch with any newer edits of its files that the tree at `root_fd` has. */
int stage_run_merge(struct stage_run *run, int root_fd, struct error *error);
/* Fills `spec` with what landing the patch in the tree at `root_fd` would do. */
int stage_run_plan_landing(struct stage_run *run, int root_fd, struct landing_spec *spec,
                           struct error *error);
/*
 * Prepares the landing, or reports a finding that says why it cannot. Returns false, and does
 * neither, if `may_recheck` and the check has to be repeated: for any edit of a file of the patch,
 * and once for edits of other files.
 */
bool stage_run_prepare_landing(struct stage_run *run, bool may_recheck,
                               struct pending_landing *pending);
