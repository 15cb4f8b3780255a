/*
 * Plans a staged run: where its copy of the workspace lies, what the copy leaves out, and which
 * paths its patch may not change.
 */
#pragma once

#include "git/worktree.h"
#include "receipt/stage.h"

struct stage_plan {
    const char *state;       /* the agent's state directory, or NULL */
    struct strings pristine; /* accept.pristine's paths, relative, without its globs */
    struct strings matches;  /* of those globs; only `tallybox plan` needs them */
    struct strings hidden;   /* relative: neither copied for the run nor read back */
    struct strings closed;   /* in the workspace, and denied, protected or tallybox's own */
    struct strings withheld; /* relative: the host's credentials, which the copy goes without */
    struct strings guarded;  /* relative: the hooks, and where a policy's protected names lead */
    struct authority rights;
    struct git_worktree worktree;
    struct layer *layer; /* with a `setup`; it is filled in when the files are opened */
};

/* Call after git_plan and before plan_complete. `*planned` stays NULL for a direct run. */
int stage_plan_open(struct plan *plan, const struct git_plan *git, const char *state,
                    const struct strings *withheld, const struct stage_plan **planned,
                    struct error *error);
/* A plan for copying the workspace of a direct run, for its acceptance check. */
const struct stage_plan *stage_plan_for_copy(struct arena *arena, const struct plan *plan,
                                             const struct git_plan *git, const char *state);
/* Call after plan_complete. Redirects every write in the workspace to the copy. Takes NULL. */
int stage_plan_complete(struct plan *plan, const struct stage_plan *stage, struct error *error);
cJSON *stage_plan_to_json(const struct plan *plan, const struct stage_plan *stage);

/* Whether the run has the right to change that absolute path. */
bool stage_plan_allows(const struct plan *plan, const struct stage_plan *stage, const char *path);
/* Whether the run may move something to or from that relative path, with all below it. */
bool stage_plan_allows_move(const struct plan *plan, const struct stage_plan *stage,
                            const char *path);
/*
 * Whether the check is to see that relative path as it was before the run. `leads_on` is for a
 * symlink or a moved directory, which also decides what lies below the path.
 */
bool stage_plan_is_pristine(const struct plan *plan, const struct stage_plan *stage,
                            const char *path, bool leads_on);
