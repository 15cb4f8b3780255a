/*
 * Carries an agent's unlanded files from one view to the next: to the run's next round, to a run
 * that continues it, or to one that resumes its session. The run's directory keeps only what
 * differs from the workspace. A file in agent.state names the last run of each session.
 */
#pragma once

#include "changes/list.h"
#include "changes/view.h"

struct session {
    struct arena arena;
    const char *earlier;       /* the directory of the run that it goes on from, or NULL */
    uint64_t since_us;         /* when the session's first view was made */
    struct staged_moves moves; /* with a NULL `to` for what was deleted */
    struct tree *trees[3];     /* its changed files, its repositories, and its ignored files */
    struct view_change change; /* makes a view as that run left it */
};

/* The directory of the run that the contract continues or resumes, or NULL. */
const char *session_find(const struct uplink *uplink, const struct plan *plan,
                         const struct stage_plan *stage);
/* Reads what the run in the directory `earlier` has kept, and changes none of it. Takes NULL. */
int session_open(struct session *session, const struct view *view, const char *earlier,
                 struct error *error);
void session_release(struct session *session);

/* What a run keeps besides its changed files. */
struct session_work {
    const struct differences *differences;
    const struct staged_moves *moves;
    uint64_t since_us;
    bool has_ignored;
    bool pinned; /* `prune` and the rotation of ignored files are to spare it until it lands */
};

/*
 * Moves the changed files from the copy to a directory in `store`. Call after the ignored files
 * and the repositories have been moved out. This and the next two give -1 with errno set.
 */
int session_store(const struct session_work *work, int copy_fd, const char *store);
/* Replaces all that a run's earlier round kept by what has been stored in `draft`. */
int session_replace(const char *run_folder, const char *draft);
/* Makes this run the one that the session goes on from, in place of `earlier`. */
int session_note(const struct plan *plan, const struct stage_plan *stage, const char *earlier,
                 const char *session_id);
