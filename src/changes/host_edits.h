/*
 * Notices when the host changes tracked files outside a patch, or switches branches. The run and
 * its check then saw another workspace than the one that the patch would land in.
 */
#pragma once

#include "git/worktree.h"
#include "receipt/stage.h"

/*
 * Appends the tracked files outside the patch that have changed since the record's `since_us`,
 * until `found` has `most`.
 */
void host_edits_list(struct arena *arena, const struct git_worktree *worktree,
                     const char *workspace, const struct stage_record *record, size_t most,
                     struct strings *found);
/* The first of those files, or NULL. */
const char *host_edit_find(struct arena *arena, const struct git_worktree *worktree,
                           const char *workspace, const struct stage_record *record);
/* A message about the switch of branch, or NULL if both refs are the same. Either may be NULL. */
const char *host_branch_change(struct arena *arena, const char *at_launch, const char *now);
