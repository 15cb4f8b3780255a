/*
 * Reads all that a private git directory needs from one of the host's repositories, as it is at
 * launch. The same struct then carries the plan for that private directory.
 */
#pragma once

#include "git/refs.h"
#include "git/settings.h"

struct git_copy {
    const char *name;
    struct git_bytes bytes;
};

/* See snapshot.h. git_snapshot_open reads `shallow` and `index`. */
struct git_snapshot {
    const char *folder;
    struct strings pathspecs; /* what is visible; those with `exclude` are the denied paths */
    struct git_bytes shallow;
    struct git_bytes index; /* absent unless the host has staged a change to a hidden file */
};

/* Has the last word on the index that a private directory gets. */
struct index_hook {
    void (*adapt)(const void *owner, struct arena *arena, const struct git_layout *layout,
                  struct git_bytes *index);
    const void *owner;
};

struct git_repository {
    struct git_layout layout;
    struct git_refs refs; /* empty for reftables, until git_host_refs_read */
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
    bool nested;                   /* its private directory is inside another repository's */
    bool movable;                  /* a submodule whose `.git` file the run may change */
    struct strings borrowed;       /* where `object_folders` are mounted in the sandbox */
    struct strings hidden;         /* paths, relative to the root, that the run cannot read */
    struct strings denied;         /* relative paths that are denied, existing or not; sorted */
    struct strings locked;         /* see locked.h */
    struct strings fixed;          /* relative paths that the run cannot change */
    struct strings shown;          /* if the boundary hides the root: the granted paths; sorted */
    struct strings shown_above;    /* with `shown`: the other files that git needs */
    struct git_snapshot *snapshot; /* NULL where the run borrows the host's objects */
    const char *hooks;             /* the hooks' directory in the working tree, or NULL */
    const char *hooks_setting;     /* core.hooksPath for the private directory */
    struct strings mount_points;   /* where other private directories are mounted in this one */

    struct index_hook index_hook; /* a staged run sets it */
};

/* For `index_only_copied`, see git_index_read. */
int git_repository_read(const struct git_reader *reader, const struct git_layout *layout,
                        bool index_only_copied, struct git_repository *repository);
/* The ref that HEAD names, or NULL if it is detached. */
const char *git_branch(const struct git_refs *refs);

/* Adds the settings that declare a repository's format, for ids of this size. */
void git_format_describe(struct arena *arena, struct git_config *config, size_t id_size, bool bare);
