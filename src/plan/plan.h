/* A contract and the file system, frozen into what one launch will do. Planning changes nothing. */
#pragma once

#include "base/places.h"
#include "contract/authority.h"

/* tallybox's own folder inside a managed sandbox. */
#define INSIDE_FOLDER "/tallybox"

enum mount_kind {
    MOUNT_BIND,    /* `source`, from the host */
    MOUNT_PRIVATE, /* an empty writable folder in memory */
    MOUNT_EMPTY,   /* an empty read-only folder or file, over what is there */
    MOUNT_MASK,    /* the same, but it cannot be opened */
    MOUNT_TEXT,    /* a read-only file that holds `source` */
    MOUNT_LINK,    /* a symbolic link to `source` */
    MOUNT_FOLDER,  /* a bare folder that a path leads through */
    MOUNT_PROC,
    MOUNT_DEV,
};

struct mount {
    enum mount_kind kind;
    const char *path;
    const char *source;
    bool writable;
    mode_t type; /* S_IFDIR, S_IFREG, ... */
    dev_t device;
    ino_t inode;     /* 0 for a source that is made after planning, and so is not checked */
    bool skippable;  /* its absence at launch is no error */
    bool pin;        /* there only so that the folder cannot be renamed */
    bool covered;    /* set by the planner: the mount point lies in a folder of the host's */
    bool closed_way; /* set by the planner: the folders made to lead to it take no writes */
};

struct mounts LIST(struct mount);

struct executable {
    const char *path;     /* as it is started: the last component may be a link */
    const char *resolved; /* free of links */
    struct stat status;
    struct digest digest;
    bool is_script;
    bool pinned; /* the contract names its digest */
};

/* A boundary or ceiling file, as it was just before it was read. */
struct authority_file {
    const char *path;
    struct stat status;
};

/* What the caller brings besides the contract. */
struct plan_context {
    const struct places *places;
    const char *run_id;
    const char *contract_path; /* NULL unless the contract is a file */
    bool stdin_claimed;        /* the contract came from stdin */
    const char *key_path;      /* NULL for the default key */
    const char *receipt_path;  /* absolute; planning resolves its folder, or unsets it if unsafe */
    const char *ceiling_path;
    const char *external_owner;
    bool allow_bypass;
    bool dry_run; /* nothing will be launched, so not even a cache is written */
};

struct plan {
    struct arena arena;
    const struct contract *contract;
    struct plan_context context;
    struct digest_cache cache;

    const char *home; /* these paths are resolved */
    const char *workspace;
    const char *cwd;
    const char *home_inside;  /* the child's HOME */
    const char *tmp_inside;   /* its TMPDIR */
    struct named_texts links; /* with their targets resolved */
    const char *run_folder;   /* outlives the run; the supervisor makes both folders */
    const char *scratch;      /* private to the run, and removed at its end: see plan_inside */

    struct boundary boundary;   /* from the contract, or from its file */
    const char *boundary_file;  /* absolute, or NULL */
    struct authority authority; /* policies and grants, the boundary's absent ones included */
    struct LIST(struct authority_file) authority_files;
    const struct ceiling *ceiling;
    struct authority ceiling_authority;
    struct grants reached;  /* other host paths that the contract has tallybox use */
    struct strings secrets; /* hidden whatever is granted */
    struct limits limits;
    const struct provider *provider; /* complete; `key_file` is resolved. NULL without one. */

    struct mounts mounts;     /* parents first, once the plan is built */
    struct strings skipped;   /* absent grants */
    struct strings prepared;  /* files that the supervisor creates before launch */
    struct strings masked;    /* existing paths that are covered by a mask or an empty mount */
    struct strings read_only; /* existing paths that stay read-only inside a writable folder */
    struct strings absent;    /* denied and protected paths that the child must not create */
    struct strings watched;   /* paths whose replacement by the host ends the protection */
    struct strings unmasked;  /* absent denied paths that only the host could create */

    struct strings argv; /* empty for an agent, whose lane renders it at launch */
    struct strings env;  /* less what the network and the lane add at launch */
    struct executable executable;
    const char *accept_program; /* as it is started, or NULL */
    struct agent_plan *agent;   /* NULL for a plain command */
    struct git_plan *git;       /* NULL where git is not set up */

    struct digest digest;
    struct delta required; /* filled when planning ends in boundary_required */

    struct draft *draft; /* the planner's own notes */
};

struct plan *plan_new(const struct contract *contract, const struct plan_context *context);
int plan_build(struct plan *plan, struct error *error);
void plan_release(struct plan **plan);
cJSON *plan_to_json(const struct plan *plan);
/* Reads `authority_files` again. Fails if they no longer allow all that the plan holds. */
int plan_recheck(const struct plan *plan, struct error *error);

/* Makes a path from the command line absolute. NULL with an error. */
const char *path_of_caller(struct arena *arena, const char *path, struct error *error);
struct strings environment_names(struct arena *arena, const struct strings *env);

/*
 * The path by which the child knows `plan->scratch`/NAME: below INSIDE_FOLDER in a managed sandbox,
 * and that very path in the other kinds.
 */
const char *plan_inside(const struct plan *plan, struct arena *arena, const char *name);
