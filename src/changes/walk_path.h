/*
 * How walk.c opens a directory at any depth with one descriptor for each thread. The kernel takes
 * no path longer than PATH_MAX, and resolves a deep one slowly. So a deep directory is opened from
 * an "anchor", an ancestor a few levels up, and each thread keeps its latest anchor open.
 */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

#include <sys/types.h>

/* A part of the request's `skipped`. */
struct span {
    const char *const *paths;
    size_t count;
};

struct walk_folder {
    const struct walk_folder *parent; /* NULL for the list of roots */
    const struct walk_folder *anchor; /* NULL if it is opened by its absolute path */
    struct walk_folder *next; /* in a thread's queue, and later in the list of widened ones */
    const char *name;
    size_t length; /* of the absolute path */
    size_t depth;
    struct span skipped; /* the skipped paths that lie below it */
    void *notes;
    mode_t mode;
};

/* The anchor that one thread has open. */
struct walk_position {
    const struct walk_folder *anchor;
    int anchor_fd;     /* AT_FDCWD without an anchor */
    struct buffer way; /* the device and inode of each anchor down to this one */
};

/* The anchor for a directory whose other members are set. */
const struct walk_folder *walk_path_anchor(const struct walk_folder *folder);

/* These three take an entry's `name` in a directory, or NULL for the directory itself. */
size_t walk_path_length(const struct walk_folder *folder, const char *name);
char *walk_path(struct arena *arena, const struct walk_folder *folder, const char *name);
/* Follows no symlink. -1 with errno set. */
int walk_path_open(struct walk_position *position, const struct walk_folder *folder,
                   const char *name, int flags);
