/*
 * The walker for whole trees that a run may have written. It goes to any depth with a few
 * descriptors, follows no symlink, and uses a second thread for a large tree. tree.h keeps what it
 * finds.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "changes/stamp.h"

#include <sys/types.h>

struct walk_entry {
    const char *name;
    struct stamp stamp;
};

/* In the order of strcmp. */
struct walk_listing {
    struct walk_entry *entries;
    size_t count;
    bool unreadable; /* the caller has no permission to list the directory */
    bool needs_tick; /* see file_clock.h */
};

struct walk;
struct walk_folder;

struct walk_request {
    const struct strings *roots;   /* absolute; the first listing holds those that exist */
    const struct strings *skipped; /* absolute, in the order of path_compare; no root is skipped */
    /* Called for one directory at a time, from either thread. The listing lasts for the call. */
    void (*visit)(void *owner, struct walk *walk, struct walk_folder *folder, void *notes,
                  struct walk_listing *listing);
    void *owner;
    void *notes;     /* for the first listing */
    bool widens;     /* add an owner's missing permissions, until walk_release */
    bool types_only; /* of a stamp, only the file's type is wanted */
};

/* Walks the roots. No thread outlives the call. NULL with an error. */
struct walk *walk_run(const struct walk_request *request, struct error *error);
void walk_release(struct walk **walk);

/* For use in `visit`: has a subdirectory visited later, with these notes. */
void walk_descend(struct walk *walk, struct walk_folder *folder, const char *name, mode_t mode,
                  void *notes);

/* After walk_run: opens what a listing held. -1 with errno set. */
int walk_open(struct walk *walk, const struct walk_folder *folder, const char *name, int flags);
