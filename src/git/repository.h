/* One of the host's repositories as it was at launch, and where its private copy goes. */
#pragma once

#include "git/refs.h"
#include "git/settings.h"

struct git_copy {
    const char *name;
    struct git_bytes bytes;
};

/* See snapshot.h. The bytes are read when the run opens. */
struct git_snapshot {
    const char *folder;
    struct strings pathspecs; /* what is visible; those with `exclude` are the denied paths */
    struct git_bytes shallow;
    struct git_bytes index; /* absent unless the host has staged a change to a hidden file */
};

struct git_repository {
    struct git_layout layout;
    struct git_refs refs; /* planning leaves reftables unread */
    struct git_log stashes;
    struct git_settings settings;
    struct git_bytes index;
    struct git_bytes excludes;
    struct git_bytes shallow;
    struct LIST(struct git_copy) copies; /* files that go into the private directory unchanged */
    struct strings submodules;           /* relative to the root, checked out or not */
    struct strings object_folders;       /* its own, then those that it borrows from */

    /* The planner sets these. */
    const char *private_folder;
    bool writable;
    bool nested;             /* the private folder lies in another's */
    bool movable;            /* a submodule whose pointer is checked afterwards, not read-only */
    struct strings borrowed; /* the object folders, by their paths inside */
    struct strings hidden;   /* paths, relative to the root, that the run cannot read */
    struct strings denied;   /* those that the boundary denies, existing or not; sorted */
    struct strings locked;   /* see locked.h */
    struct strings fixed;    /* those that it cannot change */
    struct strings shown; /* if the root is out of sight, the paths below it that are not; sorted */
    struct strings
        shown_above; /* with `shown`: the files outside those that git cannot do without */
    struct git_snapshot *snapshot; /* NULL where the run borrows the host's objects */
    const char *hooks; /* the folder in the working tree from which git runs code, or NULL */
    const char *hooks_setting;   /* core.hooksPath inside */
    struct strings mount_points; /* folders to make in the private one */
};

/* For `index_only_copied`, see git_index_read. */
int git_repository_read(const struct git_reader *reader, const struct git_layout *layout,
                        bool index_only_copied, struct git_repository *repository);
/* The ref that HEAD names, or NULL if it is detached. */
const char *git_branch(const struct git_refs *refs);

/* The settings that say how a repository with ids of this size is stored. */
void git_format_describe(struct arena *arena, struct git_config *config, size_t id_size, bool bare);
