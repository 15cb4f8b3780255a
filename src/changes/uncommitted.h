/* Finds where a view's files may differ from git's index, by their metadata alone. */
#pragma once

#include "changes/view.h"
#include "git/object_id.h"

/* A file as git has it. It is absent if its mode is 0. */
struct git_version {
    uint32_t mode;
    struct git_id id;
};

struct suspect {
    const char *path;        /* relative to the workspace */
    const struct node *node; /* in the view's `base`; NULL if the host had no file there */
    struct git_version indexed;
    bool in_submodule;
};

struct uncommitted {
    struct LIST(struct suspect) suspects; /* outside the patch */
    struct git_version *patched;          /* the index's version of each of the patch's files */
    struct strings submodules;            /* sorted */
    bool is_unknown; /* a submodule has changed, or there is too much that git does not track */
};

/* Files that the run could not see count as unchanged. `host_fd` has the rules for ignoring. */
int uncommitted_find(struct arena *arena, const struct view *view, const struct git_plan *git,
                     int host_fd, const struct staged_files *patch, struct uncommitted *found,
                     struct error *error);
