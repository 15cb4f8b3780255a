/*
 * The planner's parts, for one another. plan_build resolves the boundary and the ceiling, then
 * calls plan_agent, plan_provider and plan_git, and only then orders the mounts.
 */
#pragma once

#include "plan/plan.h"

struct link_seen {
    const char *path;
    const char *target; /* NULL for a folder that the path entered and left by `..` */
};

struct resolved {
    const char *path; /* absolute and free of links; an absent tail is kept as written */
    bool exists;
    bool parent_exists;
    struct stat status;
    struct LIST(struct link_seen) trail;
};

/* Relative paths start at the workspace, and `~/` at the home. Only absence is no error. */
int plan_resolve(struct plan *plan, const char *path, struct resolved *resolved,
                 struct error *error);

/*
 * Resolves a path that tallybox itself will use for the contract's `field`. It is path_escapes if
 * a link that the child could have made leads it out of the boundary, boundary_denied if it is
 * tallybox's key or state, and exceeds_ceiling if a ceiling does not grant it.
 */
int plan_reach(struct plan *plan, const char *field, const char *path, enum access access,
               struct resolved *resolved, struct error *error);

/* Looks along the caller's PATH, whatever is granted. A name with a slash is only resolved. */
int plan_find_program(struct plan *plan, const char *name, struct resolved *resolved,
                      struct error *error);
/* Hashes a program, through the cache. It does not ask whether the boundary holds it. */
int plan_identify(struct plan *plan, const struct resolved *program, struct executable *executable,
                  struct error *error);

/* Shows a lane's file or folder, and the links to it, read-only unless a grant says more. */
void plan_show_tool(struct plan *plan, const struct resolved *tool);
/* Adds a mount as it is. It replaces any that a grant puts at the same path. */
void plan_add_mount(struct plan *plan, const struct mount *mount);
/* Covers an existing path with an empty read-only one. */
void plan_add_empty(struct plan *plan, const struct resolved *path);
/* Keeps a path read-only, with its ancestors fixed; if it is absent, the child must not make it. */
void plan_protect(struct plan *plan, const char *resolved_path);

/* `defaults` are the lane's, or NULL. A NULL `plan->provider` means no gateway. */
int plan_provider(struct plan *plan, const struct provider *defaults, struct error *error);

/*
 * Sets `plan->agent` and `plan->executable`, and calls plan_provider. Adds to `digest` what the
 * contract only names: the prompt, instructions, schema and all the bytes of the CLI.
 */
int plan_agent(struct plan *plan, struct hasher *digest, struct error *error);
/* The resolved `agent.state`, or NULL. */
const char *plan_agent_state(const struct plan *plan);
/* The `agent` member of a printed plan. */
cJSON *plan_agent_to_json(const struct plan *plan);

/* Sets `plan->git`, and adds its mounts and variables. */
int plan_git(struct plan *plan, struct error *error);
