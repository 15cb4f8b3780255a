/*
 * Compares two scans of a tree. The result is the one list of what a run changed, on which
 * classify.h notes what becomes of each change.
 */
#pragma once

#include "changes/tree.h"

enum side {
    BEFORE,
    AFTER,
};

/*
 * What becomes of the file that was at a path before the run, or of the one that is there after it.
 */
enum fate {
    FATE_NONE,     /* nothing is there, or only a directory */
    FATE_CARRIED,  /* it counts as a change, and goes into a patch */
    FATE_IGNORED,  /* before: no patch may hold or delete it; after: kept, not landed */
    FATE_MOVED,    /* after: the host's ignored file, unchanged but renamed */
    FATE_LEFT_OUT, /* no patch can hold it; the host's version stays */
};

struct difference {
    const struct node *before; /* one of these two may be NULL */
    const struct node *after;
    const char *path; /* relative to the workspace; NULL if it is outside or too long for that */
    ptrdiff_t parent; /* its directory's index in the list, or -1 if that is not listed */

    /* classify.h sets these. */
    enum fate before_fate;
    enum fate after_fate;
    const char *place;    /* where `before` is once the change has landed, if it is not deleted */
    bool leaves_parent;   /* its place is outside the ignored directory that holds it */
    size_t top_length;    /* of the prefix of `path` by which the receipt names it */
    const char *left_out; /* the receipt's kind, or NULL */
};

struct difference_index LIST(struct difference *);

/*
 * Every file that differs, and every directory that came, went, was replaced, was emptied or has
 * another mode. Below each root they are in the order of path_compare.
 */
struct differences {
    struct LIST(struct difference) all;
    struct difference_index by_path;     /* those with a `path` */
    struct difference_index by_inode[2]; /* for each side, those of them with a node on that side */
};

/*
 * Compares the `top` nodes of two trees. With a NULL `workspace` it compares two roots instead,
 * which stand for the workspace and its staged copy. Fails if a directory can no longer be listed.
 */
int differences_find(struct arena *arena, const struct node *before, const struct node *after,
                     const char *workspace, struct differences *found, struct error *error);
/* NULL if nothing differs at that relative path. */
struct difference *difference_at(const struct differences *differences, const char *path);
/* The entry that has that inode on that side, or NULL. This is how a rename is recognised. */
struct difference *difference_of_file(const struct differences *differences, enum side side,
                                      const struct stamp *stamp);
/* The entry for the directory that holds this one, or NULL if that is not listed. */
const struct difference *difference_parent(const struct differences *differences,
                                           const struct difference *difference);
/* The first entry after those that lie below this directory. */
struct difference *difference_end(const struct differences *differences, struct difference *folder);
