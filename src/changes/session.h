/*
 * Carries an agent's unlanded files from one staged run to the next, for agent.resume. The run's
 * directory keeps only what differs from the workspace, and a file in agent.state names that run
 * for each session.
 */
#pragma once

#include "changes/list.h"
#include "changes/view.h"

struct session {
    struct arena arena;
    const char *earlier;       /* the directory of the run that it goes on from, or NULL */
    uint64_t since_us;         /* when the session's first view was made */
    struct staged_moves moves; /* with a NULL `to` for what was deleted */
    struct tree *trees[2];     /* its changed files, and its ignored ones */
    struct view_change change; /* makes a view as that run left it */
};

/* Finds the unapplied files of the session that the contract resumes, if there are any. */
int session_open(struct session *session, const struct uplink *uplink, const struct plan *plan,
                 const struct stage_plan *stage, struct error *error);
void session_release(struct session *session);

/*
 * Moves the changed files from the copy to the run's directory. Call after the ignored files have
 * been moved out. -1 with errno set.
 */
int session_store(const struct plan *plan, const struct differences *differences,
                  const struct staged_moves *moves, int copy_fd, uint64_t since_us);
/* Makes this run the one that the session goes on from. -1 with errno set. */
int session_note(const struct session *session, const struct plan *plan,
                 const struct stage_plan *stage, const char *session_id);
