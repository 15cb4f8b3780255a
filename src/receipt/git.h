/* The receipt's `git`. */
#pragma once

#include "receipt/members.h"

struct moved_ref {
    const char *name;
    const char *id;
    const char *base; /* its id when the run began, or NULL */
};

struct saved_stash {
    const char *id;
    const char *message;
};

/* What a run did in one repository. Commits and branches are NULL where there is none. */
struct git_work {
    const char *root;     /* relative to the workspace */
    const char *bundle;   /* where it is now */
    const char *saved_as; /* where the run put it; only git_works_from_json sets this */
    const char *bundle_sha256;
    const char *base;
    const char *base_branch;
    const char *head;
    const char *branch;
    struct LIST(struct moved_ref) refs;
    struct LIST(struct saved_stash) stashes;
};

struct git_works LIST(struct git_work);

struct git_record {
    const char *base;
    const char *head;
    bool has_dirty; /* the working tree was compared with `head` */
    bool dirty;
    const char *bundle;
    const char *bundle_sha256;
    struct strings edited_hooks; /* directories */
    struct strings adopt; /* shell commands that bring the bundle into the host's repository */
    struct git_works repositories; /* those of the workspace, for `apply` */
};

extern const struct member git_members[];

/* NULL gives NULL. */
cJSON *git_to_json(const struct git_record *record);
/* From a receipt's `git`, whose texts it borrows. It judges none of them. */
struct git_works git_works_from_json(struct arena *arena, const cJSON *git);
