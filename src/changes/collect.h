/*
 * Makes a staged run's patch and record from its classified changes, merged with the edits that the
 * host has made meanwhile. This code only reads and hashes the files. A confined git compares them.
 */
#pragma once

#include "changes/baseline.h"

/* What the run did to one file. It is all that is needed to make the patch against another tree. */
struct edit {
    const char *path;
    struct file_contents base;  /* as the view began, if `has_base` */
    struct file_contents own;   /* as the run left it */
    struct file_version host;   /* what the patch was last made against */
    struct file_contents newer; /* if `is_merged`: that version, and the patch's result from it */
    struct file_contents merged;
    bool is_merged;
    bool has_base;
    bool replaces_ignored; /* the host's file at that path is moved away, and never read */
    bool dropped;          /* the host's file needed no change, so the patch leaves it alone */
};

/* The two versions between which the patch goes. Without a base, the first is not held. */
static inline const struct file_contents *edit_before(const struct edit *edit)
{
    return edit->is_merged ? &edit->newer : &edit->base;
}

static inline const struct file_contents *edit_after(const struct edit *edit)
{
    return edit->is_merged ? &edit->merged : &edit->own;
}

struct edits LIST(struct edit);

void edits_release(struct edits *edits);

struct collection {
    struct arena *arena;
    const struct plan *plan;
    struct edits *edits;
    struct stage_record *record;
    struct buffer *patch;
    const struct strings *merged_before; /* when a view was built; sorted */
};

/* Fills the edits, the patch and what the record says of it, and saves the patch. */
int collect_patch(const struct collection *collection, const struct ignore_spec *spec,
                  struct baseline *baseline, struct git_run *git, struct error *error);
/* A file of the patch that the tree at `root_fd` has in another version than it expects, or NULL.
 */
const char *collect_find_stale(const struct edits *edits, int root_fd);
/* Makes the patch again, against that tree. After an error the patch and the record are unchanged.
 */
int collect_again(const struct collection *collection, int root_fd, struct error *error);
