/* What a landing writes down, so that it can be finished, undone or reversed. */
#pragma once

#include "changes/files.h"
#include "receipt/receipt.h"
#include "worker/uplink.h"

/* In a run's folder while its change is in the workspace. */
#define APPLIED_NAME "applied.json"

/* The journal is one file, whose name says how far the landing has got. */
#define PREPARING "preparing"   /* the workspace has at most some drafts */
#define COMMITTING "committing" /* to be finished if the run's receipt says so, and else undone */
#define SWAPPING "swapping"     /* files are being moved; to be undone */
#define LANDED "landed"         /* all are in place; only the old ones are left to remove */

struct step {
    const struct staged_file *file;
    /* The folder of its draft and its old version: the nearest that stays, so the same mount. */
    const char *anchor;
    const char *kept;   /* the folder above which none is removed for being empty */
    mode_t permissions; /* of the old version, or 0 */
    bool in_place;      /* it is overwritten, and both versions wait beside the journal */
};

struct steps LIST(struct step);

struct move_step {
    const struct staged_move *move;
    uint64_t inode;         /* tells how far it has got */
    const char *anchor;     /* where it waits between its two places */
    const char *kept;       /* as in a step, for the place that it leaves */
    const char *to_anchor;  /* the nearest folder that stays above the place that it takes */
    const char *git_folder; /* for a submodule's pointer, the directory that it leads to; or NULL */
};

struct move_steps LIST(struct move_step);

/* What a landing does to the run's APPLIED_NAME. */
enum marking {
    MARK_APPLIED,
    MARK_REVERSED,
    MARK_NOTHING,
};

struct journal {
    const struct uplink *uplink; /* NULL in the client */
    struct arena arena;
    int fd; /* of its folder */
    int workspace_fd;
    const char *workspace;
    const char *phase;
    bool rehearsal; /* in a check's view, where nothing is written down or synced */
    const char *token;
    const char *run_folder;
    bool by_receipt;           /* the run's own receipt commits it */
    const char *named_receipt; /* a second copy of that receipt, or NULL */
    enum marking marking;
    struct staged_files files;
    struct steps steps;
    struct staged_moves moves;
    struct move_steps move_steps;
};

void journal_release(struct journal *journal);
/* Where a step's draft ("new") or old version ("old") waits. */
const char *journal_spare_path(struct journal *journal, const struct step *step,
                               const char *suffix);
const char *journal_transit_path(struct journal *journal, const struct move_step *step);
/* The steps of the landing that this one reverses, or bare ones where those are not known. */
void journal_start_steps(struct journal *journal);
/* Whether the run's change is in that workspace, and which of its moves were made. */
bool applied_read(struct arena *arena, const char *run_folder, const char *workspace,
                  struct staged_moves *moves);

/* These give -1 with errno set. What they write is on the disk when they return. */
int journal_write(struct journal *journal);
int journal_read(struct journal *journal, const char *phase);
int journal_set_phase(struct journal *journal, const char *phase);
/* With the steps, by which a reversal restores what a patch does not hold. */
int journal_write_applied(const struct journal *journal);
