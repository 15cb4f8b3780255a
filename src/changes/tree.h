/*
 * Scans directory trees into memory, as they are at one moment. A file counts as changed when its
 * inode or change time does, which no unprivileged writer can avoid, so no contents have to be read
 * before a run.
 */
#pragma once

#include "changes/walk.h"
#include "git/worktree.h"

#include <sys/stat.h>

struct node {
    const char *name; /* a root's is its absolute path */
    const struct node *parent;
    struct node *children; /* in the order of strcmp */
    size_t count;
    size_t length;      /* of the absolute path */
    struct stamp stamp; /* with mode 0 the node stands for nothing */
    const struct walk_folder *folder;
    bool unreadable;

    /* The rest is for a workspace that is copied. `stamp` then becomes that of the node's copy. */
    bool shared;       /* it is not copied, and shows through an overlay with all that it holds */
    bool holds_shared; /* something below it is shared */
    bool withheld;     /* a credential, or what a set-up must not see; keeps the host's stamp */
    bool tracked;      /* git tracks it, or something below it */
    bool layered;      /* it comes from the set-up's layer, and not from the host */
    const struct stamp *holder; /* of the directory that a session has taken a withheld file to */
    uint64_t host_inode;
    int64_t host_changed;
};

struct tree {
    struct arena arena;
    struct node top; /* its children are the roots that exist */
    struct walk *walk;
    struct tree *grafted; /* another scan, some of whose nodes this one has taken; or NULL */
    int64_t began;
    int64_t settled; /* a time after every change time that the scan saw */
    bool needs_tick; /* some file system of the tree has a clock that cannot be pushed */
};

/* All paths are absolute and free of symlinks. */
struct tree_scope {
    struct strings roots;   /* files or directories; one may lie in another, or be absent */
    struct strings skipped; /* never looked at, but for the roots below them */
    bool widens;            /* see walk.h */
};

/* NULL with an error. */
struct tree *tree_scan(const struct tree_scope *scope, struct error *error);
/* Scans one directory, which must exist, less the relative paths in `skipped`. That may be NULL. */
struct tree *tree_scan_folder(const char *folder, const struct strings *skipped, bool widens,
                              struct error *error);
/* Restores the modes that the scan widened. After that, tree_open_file cannot be used. */
void tree_close(struct tree *tree);
void tree_release(struct tree **tree);

/* Has tree_settle allow for a file that was written after the scan. */
void tree_note_time(struct tree *tree, int64_t changed);
/* Returns once any later write is sure to give a file another change time than the tree has. */
void tree_settle(const struct tree *tree);

/* Opens a file at any depth for reading, even if its owner has no read permission. */
int tree_open_file(const struct tree *tree, const struct node *node);

static inline bool node_is_folder(const struct node *node)
{
    return node && S_ISDIR(node->stamp.mode);
}

static inline bool node_is_file(const struct node *node)
{
    return node && !S_ISDIR(node->stamp.mode);
}

/* Takes NULL, and gives NULL if there is nothing at that relative path. */
struct node *node_find(struct node *folder, const char *path);
char *node_path(struct arena *arena, const struct node *node);
/* The path relative to the root that holds the node, or "." for that root. */
const char *node_relative_path(struct arena *arena, const struct node *node);

/* Whether a copied file has the bytes that git's index vouches for, as far as metadata tells. */
bool node_is_as_indexed(const struct node *node, const struct tracked_file *file);
/* Marks the nodes that git tracks, and the directories above them. */
void node_mark_tracked(struct node *root, const struct git_worktree *worktree);
/* As node_find, and marks one such node. A caller must go on to mark all the others. */
struct node *node_find_tracked(struct node *root, const char *path);

/* Goes through the children of two directories together, by name. Either directory may be NULL. */
struct node_pairs {
    const struct node *left_folder;
    const struct node *right_folder;
    size_t left_at;
    size_t right_at;
    struct node *left; /* one of these two may be NULL */
    struct node *right;
};

bool node_pairs_next(struct node_pairs *pairs);
