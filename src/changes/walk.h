/*
 * Lists hostile trees on two cores: any depth, with a few descriptors, following no link. This is
 * the one walker of changed files: tree.h keeps what it finds.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

/* What tells one file, and one version of it, from another. Times are in nanoseconds. */
struct stamp {
    uint64_t inode;
    int64_t born; /* `modified` where the file system keeps no birth time */
    int64_t changed;
    int64_t modified;
    uint64_t size;
    uint64_t mark; /* what shows a change where the times do not: see contents.h */
    uint32_t device;
    uint32_t links;
    uid_t owner;
    mode_t mode;
};

/* Follows no link at the path's end. -1 with errno set. */
int stamp_read(int dir_fd, const char *path, struct stamp *stamp);

struct walk_entry {
    const char *name;
    struct stamp stamp;
};

/* In the order of strcmp. */
struct walk_listing {
    struct walk_entry *entries;
    size_t count;
    bool unreadable; /* another user's, and closed */
};

struct walk;
struct walk_folder;

struct walk_request {
    const struct strings *roots;   /* absolute; the first listing holds those that exist */
    const struct strings *skipped; /* absolute, in the order of path_compare; no root is skipped */
    /* Called for one folder at a time, from either thread. The listing lasts only for the call. */
    void (*visit)(void *owner, struct walk *walk, struct walk_folder *folder, void *notes,
                  struct walk_listing *listing);
    void *owner;
    void *notes;     /* for the first listing */
    bool widens;     /* directories that their owner cannot enter are opened while the walk lives */
    bool types_only; /* of a stamp, only the file's type is wanted */
};

/* No thread outlives the call. */
struct walk *walk_run(const struct walk_request *request, struct error *error);
void walk_release(struct walk **walk);

/* For `visit`: has a subfolder visited with these notes. */
void walk_descend(struct walk *walk, struct walk_folder *folder, const char *name, mode_t mode,
                  void *notes);

/* After walk_run: opens what a listing held. -1 with errno set. */
int walk_open(struct walk *walk, const struct walk_folder *folder, const char *name, int flags);
