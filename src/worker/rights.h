/*
 * What a worker may reach. It confines itself to these rights, and the supervisor holds every
 * sandbox that it asks for to them, so that a sandbox is no way around its confinement.
 */
#pragma once

#include "plan/plan.h"

struct worker_rights {
    struct strings writable; /* absolute and free of symlinks; a write grant may be absent */
    bool may_write;          /* otherwise it only plans, and can write none of those */
    struct strings made;     /* the agent's state and its parents, where they are new */
    struct strings keys;     /* it can read all files but these */
};

/*
 * After every secret has been added to the plan. Landlock can allow only what exists, so for a plan
 * that `launches` this makes the directories that the worker may need. `agent_state` may be NULL.
 */
struct worker_rights rights_of_run(struct plan *plan, const char *agent_state, bool launches);
/* For a launch that was refused before it used the agent's state. */
void rights_remove_made(struct worker_rights *rights);

/* Opens a regular file for the worker to read. -1 with errno set, which is EACCES for a key. */
int rights_open(const struct worker_rights *rights, const char *path);
bool rights_allow_write(const struct worker_rights *rights, const char *path);
/* `staged` may be NULL. */
int rights_check_mounts(const struct worker_rights *rights, struct plan *plan,
                        const struct mounts *mounts, const struct staged_view *staged,
                        struct error *error);
