/*
 * Reads what the host's repositories say about a workspace's files: which they track, and which
 * they ignore. Also keeps a moved submodule connected to its git directory.
 */
#pragma once

#include "git/index.h"
#include "git/plan.h"
#include "worker/uplink.h"

struct tracked_index {
    const char *root;
    struct git_bytes index;
    size_t id_size;
    const char *head; /* or NULL */
};

struct git_worktree {
    const char *head;   /* NULL without a commit */
    const char *branch; /* the ref that HEAD names; NULL if it is detached, and with reftables */
    bool sha256_ids;
    const char *hooks; /* the directory that core.hooksPath leads to, or NULL */
    struct LIST(struct tracked_index) indexes; /* the outer one, and those of its submodules */
};

/*
 * Takes the description from the plan, or if that has no private directory for the workspace, reads
 * it.
 */
struct git_worktree git_worktree_planned(struct arena *arena, const struct git_plan *git,
                                         const char *workspace, const char *home);
/* Reads the workspace's repository as it is now. One that cannot be read counts as none. */
struct git_worktree git_worktree_read(struct arena *arena, const char *workspace, const char *home);
/* Whether both have the same indexes, judged by their modification times. */
bool git_worktree_same(const struct git_worktree *left, const struct git_worktree *right);

struct tracked_file {
    const char *path; /* relative to the workspace; it lasts for the visit */
    bool sparse;      /* git does not expect it to be there */
    const struct tracked_index *index;
    const struct git_index_entry *entry; /* it lasts for the visit */
};

/* Whether the file with this inode, change time in nanoseconds and size is as git last added it. */
bool git_tracked_is_clean(const struct tracked_file *file, uint64_t inode, int64_t changed,
                          uint64_t size);

/* Goes through the tracked files below a workspace, until a visit returns true. */
void git_worktree_visit(const struct git_worktree *worktree, const char *workspace,
                        bool (*visit)(void *owner, const struct tracked_file *file), void *owner);

/* The rules for ignored files in one working tree, besides its .gitignore files. */
struct git_exclusions {
    const char *patterns; /* those of core.excludesFile, and then those of info/exclude */
    bool ignore_case;
    bool sha256_ids;
    const char *git_folder; /* NULL without a repository */
    struct strings tracked; /* relative to the root, in the order of strcmp */
    struct timespec index_modified;
};

/* False if `root` has no repository. A NULL `root` gives the rules of a new repository. */
bool git_exclusions_read(struct arena *arena, const char *root, const char *home,
                         struct git_exclusions *exclusions);

/* What decides how git stores a working tree's files, besides its .gitattributes files. */
struct git_storage {
    struct git_bytes callers_attributes; /* of core.attributesFile */
    struct git_bytes own_attributes;     /* of info/attributes */
    bool converts_crlf;
    bool ignores_modes;
};

/* For the outer repository, which must exist. */
struct git_storage git_storage_read(struct arena *arena, const struct git_worktree *worktree,
                                    const char *home);

/* The git directory of the submodule that is checked out at `root`, or NULL. */
const char *git_submodule_find(struct arena *arena, const char *root);
/* The text of the `.git` file that a submodule has at `root`. */
const char *git_submodule_pointer(struct arena *arena, const char *git_folder, const char *root);
/*
 * Tells a submodule's git directory where its working tree has moved, as `git mv` does. A worker
 * has no right to, and asks through its `uplink`; the client gives NULL.
 */
int git_submodule_set_root(const struct uplink *uplink, const char *git_folder, const char *root,
                           struct error *error);
