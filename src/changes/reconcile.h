/*
 * Keeps the host's newer edits when an earlier run's or round's files are replayed over a view.
 * Where both have edited a file, the view gets the merge, or else a conflict for the agent to
 * resolve. It also dates the files, so that no build takes a stale object for a fresh one.
 */
#pragma once

#include "changes/ignore.h"
#include "changes/session.h"

/* After a file's name: the agent's version, where a conflict cannot be marked in the file itself.
 */
#define CONFLICT_SUFFIX ".tallybox-conflict"

/*
 * Replays the session in a view that has only the host's files. `ignorer` has the host's rules.
 * Adds to the session's `conflicts` the files whose edits could not be merged.
 */
int reconcile_session(struct session *session, const struct view *view, struct ignorer *ignorer,
                      struct error *error);
