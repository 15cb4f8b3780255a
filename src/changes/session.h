/*
 * Carries an agent's unlanded files from one view to the next: to the run's next round, to a run
 * that continues it, or to one that resumes its session. The run's directory keeps only what
 * differs from the workspace. A file in agent.state names the last run of each session.
 */
#pragma once

#include "changes/collect.h"

enum session_tree {
    SESSION_CHANGED,
    SESSION_REPOSITORIES,
    SESSION_IGNORED,
    SESSION_TREES,
};

/* In a run's directory: the id of the run that it continues. */
#define CONTINUES_NAME "continues"

enum {
    FOLLOW_UPS_MAX = 1000 /* how far back a search follows such runs */
};

struct session {
    struct arena arena;
    const char *earlier;               /* the directory of the run that it goes on from, or NULL */
    uint64_t since_us;                 /* when that run's last view was made */
    struct staged_moves moves;         /* with a NULL `to` for what was deleted */
    struct tree *trees[SESSION_TREES]; /* any may be NULL */
    int64_t newest;                    /* the latest modification time in those, in nanoseconds */
    struct staged_files edits; /* from the view's files to the run's; both may be the same */
    bool has_edits;            /* version 0.1 kept none, and nor does a run whose patch failed */
    bool all_landed;           /* so only its ignored files are replayed */
    struct strings landed;     /* otherwise, those of its files that have; sorted */
    struct strings held_back;  /* where the run put the host's ignored contents; sorted */
    struct view_change change; /* its `paths` are all that the replay touches */
    struct strings merged;     /* the files in which reconcile.h joined both sides' edits */
    struct strings conflicts;  /* the files that reconcile.h could not merge */
};

/* The directory of the run that the contract continues or resumes, or NULL. */
const char *session_find(const struct uplink *uplink, const struct plan *plan,
                         const struct stage_plan *stage);
/* The directory of the run that the one in `run_folder` continues, or NULL. */
const char *session_continued(struct arena *arena, const char *run_folder);
/* The short ids of that run and those that it continues, as far back as they have not landed. */
struct strings session_unlanded(struct arena *arena, const char *earlier, size_t most);
/* Reads what the run in the directory `earlier` has kept, and changes none of it. Takes NULL. */
int session_open(struct session *session, const struct view *view, const char *earlier,
                 struct error *error);
/* Whether the run kept that tree, and it is not one that has landed. */
bool session_replays(const struct session *session, enum session_tree which);
/* Puts the run's files in the view, whatever the host has at their paths: see reconcile.h. */
int session_replay(struct session *session, const struct view *view, struct error *error);
/* Call after classifying. The replay's copies of the host's ignored files stay out of the patch. */
void session_hold_back(const struct session *session, const struct differences *differences);
void session_release(struct session *session);

/* What a run keeps besides its changed files. */
struct session_work {
    const struct differences *differences;
    const struct staged_moves *moves;
    const struct edits *edits; /* NULL if no patch could be made */
    uint64_t since_us;
    bool has_ignored;
    bool pinned; /* `prune` and the rotation of ignored files are to spare it until it lands */
};

/*
 * Moves the changed files from the copy to a directory in `store`. Call after the ignored files
 * and the repositories have been moved out. This and the next two give -1 with errno set.
 */
int session_store(const struct session *session, const struct session_work *work, int copy_fd,
                  const char *store);
/* Replaces all that a run's earlier round kept by what has been stored in `draft`. */
int session_replace(const char *run_folder, const char *draft);
/* Makes this run the one that the session goes on from, in place of `earlier`. */
int session_note(const struct plan *plan, const struct stage_plan *stage, const char *earlier,
                 const char *session_id);
