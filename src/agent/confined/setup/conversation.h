/*
 * One session's files, copied between `agent.state` and a CLI's own folder. Only regular files that
 * are named after the session pass, either way, so no configuration outlives a run.
 */
#pragma once

#include "agent/lane.h"

struct conversation {
    const struct lane *lane;
    const char *id;
    const char *workspace;
    enum boundary_kind kind;
    const char *state; /* free of links, as `home` is */
    const char *home;
};

/* Whether `state` holds it, from the same lane, workspace and kind: else invalid_contract. */
int conversation_check(const struct conversation *conversation, struct error *error);
int conversation_restore(const struct conversation *conversation, struct error *error);
/* The earlier copy is replaced whole or not at all. */
int conversation_save(const struct conversation *conversation, struct error *error);

/* Gives `read` its logs in `home` from byte `offset` on, and no bytes after each. Returns their
 * size. */
uint64_t conversation_read(const struct conversation *conversation, uint64_t offset,
                           void (*read)(void *owner, const char *bytes, size_t size), void *owner);
