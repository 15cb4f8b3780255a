/*
 * Copies one session's files between a CLI's own directory and a "state": `agent.state`, or else a
 * run's directory. In both directions it copies only regular files that are named after the
 * session, so no configuration outlives a run.
 */
#pragma once

#include "agent/agent_plan.h"
#include "job/masks.h"

#define SESSIONS_NAME "sessions"

struct conversation {
    const struct lane *lane;
    const char *id;
    const char *workspace;
    enum boundary_kind kind;
    const char *state; /* free of symlinks, as `home` is */
    const char *home;
    const struct masks *masks; /* for the copy, or NULL */
};

struct conversation agent_conversation(const struct plan *plan, const struct agent_plan *agent,
                                       const char *session_id, const char *state);

/* Fails with invalid_contract unless `state` has the session, of this lane, workspace and kind. */
int conversation_check(const struct conversation *conversation, struct error *error);
int conversation_restore(const struct conversation *conversation, struct error *error);
/* The earlier copy is replaced whole or not at all. */
int conversation_save(const struct conversation *conversation, struct error *error);

/*
 * Passes the session's logs in `home` to `read`, skipping the first `offset` bytes of them all. A
 * call with no bytes ends each log. Gives the logs' total size.
 */
uint64_t conversation_read(const struct conversation *conversation, uint64_t offset,
                           void (*read)(void *owner, const char *bytes, size_t size), void *owner);
