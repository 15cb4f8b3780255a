/* Files that decide what a run may do or prove what it did. They must be out of its reach. */
#pragma once

#include "authority/context.h"
#include "authority/resolve.h"

/* A boundary or ceiling file, as it was just before it was read. */
struct authority_file {
    const char *path;
    struct stat status;
};

struct own_files {
    struct resolveds secrets;  /* hidden whatever is granted */
    struct resolveds pinned;   /* read-only whatever is granted */
    struct strings unwritable; /* what no write grant may hold */
    struct LIST(struct authority_file) authority_files;
};

/* The keys, the state, the contract and the installation. */
int own_files_find(struct own_files *own, struct resolver *resolver,
                   const struct launch_context *context, struct error *error);
int own_files_pin(struct own_files *own, struct resolver *resolver, const char *path,
                  struct error *error);
/* Notes a boundary or ceiling file, by its absolute path. A pipe cannot change, and is left out. */
int own_files_add_authority(struct own_files *own, struct resolver *resolver, const char *path,
                            struct error *error);
bool own_files_hide(const struct own_files *own, const char *path);
