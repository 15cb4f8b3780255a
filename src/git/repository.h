/* One of the host's repositories as it was at launch, and where its private copy goes. */
#pragma once

#include "git/refs.h"
#include "git/settings.h"

struct git_copy {
    const char *name;
    struct git_bytes bytes;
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
    struct strings fixed;    /* those that it cannot change */
    struct strings shown; /* if the root is out of sight, the paths below it that are not; sorted */
    const char *hooks;    /* the folder in the working tree from which git runs code, or NULL */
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
