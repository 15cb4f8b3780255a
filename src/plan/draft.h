/* What the planner notes on its way to a plan, and the steps that only plan_build calls. */
#pragma once

#include "plan/steps.h"

/* Why a mount is wanted. Of two at one path, the later kind stays. */
enum origin {
    ORIGIN_TRAIL,  /* a link or folder that a resolved path went through */
    ORIGIN_SYSTEM, /* /tmp, /dev, /proc and HOME */
    ORIGIN_TOOL,
    ORIGIN_GRANT,
    ORIGIN_PROTECT,
    ORIGIN_OWN, /* tallybox's own files */
    ORIGIN_HIDE,
};

struct wish {
    struct mount mount;
    enum origin origin;
    bool watched; /* the run ends if the host replaces it */
};

struct found_grant {
    struct grant grant; /* its path is as written */
    struct resolved resolved;
    bool from_policy;
};

struct resolveds LIST(struct resolved);

/* A boundary with its policies, and with every path resolved. */
struct found_boundary {
    struct LIST(struct found_grant) grants;
    struct resolveds deny;
    struct resolveds protect;
    struct named_texts env;
    struct authority authority;
    struct authority writes; /* the write grants alone */
};

/* A need that the contract implies, and what to call it if it is not met. */
struct implied_need {
    struct grant grant;
    const char *what;
};

enum {
    LOOKUP_BUCKETS = 509
};

struct draft {
    /* What the file system said of each name, so that one plan sees one state of it. */
    struct lookup *lookups[LOOKUP_BUCKETS];
    const struct draft *earlier; /* its answers come first */

    struct resolved home;
    struct resolved workspace; /* its path is NULL where there is none */
    struct found_boundary boundary;
    struct resolveds secrets;
    struct resolveds pinned;   /* read-only whatever is granted */
    struct strings unwritable; /* what no write grant may hold */
    struct authority declared; /* `requires` */
    struct LIST(struct implied_need) implied;
    struct LIST(struct wish) wishes;
};

/* resolve.c. Relative paths start at `base`, or at the caller's directory if that is NULL. */
int resolve_from(struct plan *plan, const struct resolved *base, const char *path,
                 struct resolved *resolved, struct error *error);

/* policy.c: the boundary's base policy and its includes, as one. */
int policies_load(struct plan *plan, const struct boundary *boundary, struct policy *merged,
                  struct error *error);

/* grants.c */
enum boundary_use {
    USE_LAUNCH,  /* drops what policies name and this host lacks, and refuses escapes */
    USE_COMPARE, /* keeps everything */
    USE_ALONE,   /* the same, less the paths that only a workspace gives a meaning */
};

int boundary_find(struct plan *plan, const struct boundary *boundary, enum boundary_use use,
                  struct found_boundary *found, struct error *error);
int boundary_file_read(struct plan *plan, const char *path, struct boundary *boundary,
                       struct error *error);
/* The first link on the way that a child could have made, or NULL. */
const char *planted_link(const struct plan *plan, const struct resolved *resolved);
int check_escape(const struct plan *plan, const char *what, const struct resolved *resolved,
                 enum access access, struct error *error);
bool plan_is_secret(const struct plan *plan, const char *path);

/* own_files.c */
int plan_own_files(struct plan *plan, struct error *error);
/* Notes a boundary or ceiling file, by its absolute path. A pipe cannot change, and is left out. */
int plan_authority_file(struct plan *plan, const char *path, struct error *error);
int plan_check_authority_files(struct plan *plan, struct error *error);
int plan_receipt_path(struct plan *plan, struct error *error);

/* plan.c: the home and tallybox's own files. It needs no contract. */
int plan_places(struct plan *plan, struct error *error);
/* Reads the caller's ceiling, if there is one. */
int plan_load_ceiling(struct plan *plan, struct error *error);

/* ceiling.c */
int ceiling_load(struct plan *plan, const char *path, struct error *error);
/* The kind, git, on_blocked, grants and network. */
int ceiling_check_boundary(struct plan *plan, const struct boundary *boundary,
                           const struct authority *authority, struct error *error);
int ceiling_check_grant(struct plan *plan, const char *field, const struct grant *grant,
                        struct error *error);
int ceiling_check_variables(const struct plan *plan, struct error *error);
/* Caps those that are not given. */
int ceiling_check_limits(const struct plan *plan, struct limits *limits, struct error *error);
int ceiling_check_provider(struct plan *plan, struct error *error);
void ceiling_restrict_hosts(struct plan *plan);

/* needs.c */
void need_to_read(struct plan *plan, const char *what, const struct resolved *resolved);
int plan_declared(struct plan *plan, struct error *error);
int plan_links_and_cwd(struct plan *plan, struct error *error);
int plan_check_needs(struct plan *plan, struct error *error);
/* boundary_denied unless `missing`, a delta, could be added to the boundary. */
int check_expandable(struct plan *plan, const struct delta *missing, const char *denied,
                     struct error *error);
const char *delta_describe(struct arena *arena, const struct delta *delta);

/* executable.c */
int plan_command(struct plan *plan, struct error *error);
int plan_accept_command(struct plan *plan, struct error *error);

/* environment.c */
void plan_environment(struct plan *plan);

/* view.c */
void wish_add(struct plan *plan, enum origin origin, const struct mount *mount, bool watched);
void wish_trail(struct plan *plan, const struct resolved *resolved);
struct mount mount_of(enum mount_kind kind, const struct resolved *resolved, bool writable);
int plan_system_folders(struct plan *plan, struct error *error);
int plan_grants(struct plan *plan, struct error *error);

/* shields.c */
int plan_boundary_shields(struct plan *plan, struct error *error);
void plan_own_shields(struct plan *plan);
/* closed.c: masks what in /etc only root may see. */
int plan_closed_files(struct plan *plan, struct error *error);

/* mounts.c and unmounted.c turn the wishes into `plan->mounts`. */
int plan_order_mounts(struct plan *plan, struct error *error);
int plan_without_mounts(struct plan *plan, struct error *error);
/* What is in a folder, each resolved no further than its own name. */
int folder_entries(struct plan *plan, const char *folder, struct resolveds *entries,
                   struct error *error);

/* print.c */
struct digest plan_digest(const struct plan *plan, struct hasher *agent_texts);
