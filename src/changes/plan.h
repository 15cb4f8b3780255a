/* A staged run's part of a plan: where its edits go, and what it may not change. */
#pragma once

#include "git/worktree.h"
#include "receipt/stage.h"

struct stage_plan {
    const char *state;       /* the agent's, or NULL */
    struct strings pristine; /* relative; the globs are matched against the patch itself */
    struct strings matches;  /* of those globs, for `plan` alone */
    struct strings hidden;   /* relative, and never read for the run or from it */
    struct strings closed;   /* in the workspace, and denied, protected or tallybox's own */
    struct strings withheld; /* relative: the host's credentials, which the copy goes without */
    struct strings guarded;  /* relative: the hooks, and where a policy's protected names lead */
    struct authority rights;
    struct git_worktree worktree;
};

/* After git's planning and before plan_complete. `*planned` stays NULL for a direct run. */
int stage_plan_open(struct plan *plan, const struct git_plan *git, const char *state,
                    const struct strings *withheld, const struct stage_plan **planned,
                    struct error *error);
/* What it takes to copy the workspace of a run that is not staged, for its check. */
const struct stage_plan *stage_plan_for_copy(struct arena *arena, const struct plan *plan,
                                             const struct git_plan *git, const char *state);
/* After plan_complete: turns every write in the workspace to the staged files. Takes NULL. */
int stage_plan_complete(struct plan *plan, const struct stage_plan *stage, struct error *error);
cJSON *stage_plan_to_json(const struct plan *plan, const struct stage_plan *stage);

/* Whether the run has the right to change that absolute path. */
bool stage_plan_allows(const struct plan *plan, const struct stage_plan *stage, const char *path);
/* The same for a relative path that something is moved to or from, with all that it holds. */
bool stage_plan_allows_move(const struct plan *plan, const struct stage_plan *stage,
                            const char *path);
/* Whether the check is to see that relative path as it was. `leads_on` is for a link or directory.
 */
bool stage_plan_is_pristine(const struct plan *plan, const struct stage_plan *stage,
                            const char *path, bool leads_on);
