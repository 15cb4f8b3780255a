/* Where a working tree's repository is, and whether it really is that tree's. */
#pragma once

#include "git/config.h"
#include "git/file.h"

/* Paths are absolute and free of links. */
struct git_layout {
    const char *root;         /* of the working tree; NULL for a bare repository */
    const char *pointer;      /* ROOT/.git if that is a file or a link, else NULL */
    const char *written;      /* the git directory's path as git will follow it from the root */
    const char *folder;       /* the git directory */
    const char *common;       /* the same, except in a linked worktree */
    struct git_config config; /* the common directory's, without its includes */
    size_t id_size;
    bool reftables;
};

/*
 * Looks at `root`/.git alone. Returns 1 if there is a repository and 0 if not. A pointer to one
 * that the boundary does not show, and that does not point back, is path_escapes. What lies in the
 * git directories of `parent`, which may be NULL, needs no such proof.
 */
int git_layout_find(const struct git_reader *reader, const char *root,
                    const struct git_layout *parent, struct git_layout *layout);
/* The layout of the main worktree, or bare repository, that a linked one belongs to. */
struct git_layout git_layout_main(struct arena *arena, const struct git_layout *linked);
/* Whether the git directory lies apart and names its working tree, as a submodule's does. */
bool git_layout_is_submodule(const struct git_layout *layout);
bool git_layout_linked(const struct git_layout *layout);
