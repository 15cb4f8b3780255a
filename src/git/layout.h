/*
 * Finds a working tree's git directory, and checks that the directory belongs to that tree. An
 * earlier run could have written a `.git` file that points at any repository on the host.
 */
#pragma once

#include "git/config.h"
#include "git/file.h"

/* Paths are absolute and free of symlinks. */
struct git_layout {
    const char *root;         /* of the working tree; NULL for a bare repository */
    const char *pointer;      /* ROOT/.git if that is a file or a symlink, else NULL */
    const char *written;      /* the git directory's path as git will follow it from the root */
    const char *folder;       /* the git directory */
    const char *common;       /* the shared git directory of a linked worktree; else `folder` */
    struct git_config config; /* the common directory's, without its includes */
    size_t id_size;
    bool reftables;
};

/*
 * Looks at ROOT/.git alone. Returns 1 if there is a repository, 0 if not, and -1 with an error. A
 * `.git` file that leads to a repository outside the boundary is path_escapes, unless that
 * repository points back at `root`. A repository inside the git directories of `parent`, which may
 * be NULL, need not point back.
 */
int git_layout_find(const struct git_reader *reader, const char *root,
                    const struct git_layout *parent, struct git_layout *layout);
/* The layout of the main worktree, or bare repository, that a linked one belongs to. */
struct git_layout git_layout_main(struct arena *arena, const struct git_layout *linked);
/* Whether the git directory lies outside the working tree and names it, as a submodule's does. */
bool git_layout_is_submodule(const struct git_layout *layout);
/* Whether this is a worktree that `git worktree add` made. */
bool git_layout_linked(const struct git_layout *layout);
