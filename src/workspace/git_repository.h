/* One of the host's repositories as it was at launch, and where its private copy goes. */
#pragma once

#include "workspace/git_refs.h"
#include "workspace/git_settings.h"

struct git_copy {
    const char *name;
    struct git_bytes bytes;
};

struct git_repository {
    struct git_layout layout;
    struct git_refs refs;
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
    bool nested;                 /* the private folder lies in another's */
    struct strings borrowed;     /* the object folders, by their paths inside */
    struct strings hidden;       /* paths, relative to the root, that the run cannot read */
    struct strings fixed;        /* those that it cannot change */
    struct strings mount_points; /* folders to make in the private one */
};

int git_repository_read(const struct git_reader *reader, const struct git_layout *layout,
                        struct git_repository *repository);
/* The ref that HEAD names, or NULL if it is detached. */
const char *git_branch(const struct git_refs *refs);
/* The entries of the stash in a git directory that has these refs. */
struct git_log git_stashes_read(const struct git_reader *reader, const char *folder,
                                const struct git_refs *refs, size_t id_size);
/* The settings that say how a repository with ids of this size is stored. */
void git_format_describe(struct arena *arena, struct git_config *config, size_t id_size, bool bare);
