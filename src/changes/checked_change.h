/*
 * Describes a run's patch as git would commit it, for the proof. The trees are those of the files
 * that the run or its check saw, uncommitted ones included, so only a commit of exactly those can
 * match.
 */
#pragma once

#include "changes/collect.h"

struct checked_change {
    struct digest lines;   /* see git/patch_lines.h; empty if no commit can hold the patch */
    const char *base_tree; /* both are NULL if the files outside the patch have no tree */
    const char *tree;
};

struct change_source {
    const struct view *view; /* outside the patch, it has the files of its `base` */
    const struct git_plan *git;
    int host_fd;
    const struct staged_files *files;
    const struct edits *edits;
    const struct buffer *patch;
};

/* Leaves `*change` empty after an error, outside a repository, and for a patch in a submodule. */
int checked_change_find(struct arena *arena, const struct change_source *source,
                        struct checked_change *change, struct error *error);
