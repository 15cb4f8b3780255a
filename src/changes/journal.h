/*
 * The record that a landing keeps in tallybox's state, so that after a crash it can be finished or
 * undone, and later be reversed.
 */
#pragma once

#include "changes/files.h"
#include "receipt/receipt.h"
#include "worker/uplink.h"

/* This file is in a run's directory while all of the run's change is in the workspace. */
#define APPLIED_NAME "applied.json"

/* The journal is one file, whose name says how far the landing has got. */
#define PREPARING "preparing"   /* the workspace has at most some drafts */
#define COMMITTING "committing" /* to be finished if the run's receipt says so, and else undone */
#define SWAPPING "swapping"     /* files are being moved; to be undone */
#define LANDED "landed"         /* all are in place; only the old ones are left to remove */

struct step {
    const struct staged_file *file;
    /* Where its draft and old version wait: the nearest directory that stays, so the same mount. */
    const char *anchor;
    const char *kept;   /* emptied directories are removed up to this one */
    mode_t permissions; /* of the old version, or 0 */
    bool in_place;      /* overwritten, not renamed; both versions wait by the journal */
};

struct steps LIST(struct step);

struct move_step {
    const struct staged_move *move;
    uint64_t inode;         /* by which recovery finds the file */
    const char *anchor;     /* the directory in which it waits between its two places */
    const char *kept;       /* as in a step, for the place that it leaves */
    const char *to_anchor;  /* the nearest directory above its target that stays */
    const char *git_folder; /* where a submodule's `.git` file leads; or NULL */
};

struct move_steps LIST(struct move_step);

/* What a landing does to the run's record of what is applied. */
enum marking {
    MARK_APPLIED,
    MARK_REVERSED,
    MARK_NOTHING,
};

struct journal {
    const struct uplink *uplink; /* NULL in the client */
    struct arena arena;
    int fd; /* of the journal's directory */
    int workspace_fd;
    const char *workspace;
    const char *phase;
    bool rehearsal; /* in a check's view, where nothing is written down or synced */
    const char *token;
    const char *run_folder;
    bool by_receipt;           /* the run's own receipt commits it */
    const char *named_receipt; /* a second copy of that receipt, or NULL */
    enum marking marking;
    cJSON *applied; /* that record afterwards, if `apply` lands; NULL for a run's own landing */
    struct staged_files files;
    struct steps steps;
    struct staged_moves moves;
    struct move_steps move_steps;
};

void journal_release(struct journal *journal);
/*
 * The path of a step's spare file: "new" for its draft, "old" for its old version, and "begun" for
 * a draft that is being copied in place.
 */
const char *journal_spare_path(struct journal *journal, const struct step *step,
                               const char *suffix);
const char *journal_transit_path(struct journal *journal, const struct move_step *step);

/* Gives -1 with errno set. `journal` is a copy, whose arena lasts for the call. */
typedef int step_action(struct journal *journal, const struct step *step, const void *argument);
/* Acts on the steps as parallel.h does. Gives the first that failed, with errno set, or NULL. */
const struct step *journal_each_step(const struct journal *journal, step_action *action,
                                     const void *argument);

/* Adds the members "steps" and "moves" to an object. */
void steps_to_json(cJSON *json, const struct steps *steps, const struct move_steps *move_steps);
/* Reads them back, with a step for each of `files`. False if the moves are damaged. */
bool steps_from_json(struct arena *arena, const cJSON *json, const struct staged_files *files,
                     struct steps *steps, struct move_steps *move_steps);

/* These return -1 with errno set. What they write has been synced when they return. */
int journal_write(struct journal *journal);
int journal_read(struct journal *journal, const char *phase);
int journal_set_phase(struct journal *journal, const char *phase);
