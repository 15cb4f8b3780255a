/* Whether the host has changed what a run saw, besides the files of its patch. */
#pragma once

#include "git/worktree.h"
#include "receipt/stage.h"

/* A tracked file outside the patch that has changed since the record's `since_us`, or NULL. */
const char *host_edit_find(struct arena *arena, const struct git_worktree *worktree,
                           const char *workspace, const struct stage_record *record);
/* NULL if the two refs, which may be NULL, are the same. Otherwise it says so, for people. */
const char *host_branch_change(struct arena *arena, const char *at_launch, const char *now);
