/* A "stamp" is the metadata that tells one file, and one version of it, from another. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Times are in nanoseconds. */
struct stamp {
    uint64_t inode;
    int64_t born; /* `modified` where the file system keeps no birth time */
    int64_t changed;
    int64_t modified;
    uint64_t size;
    uint64_t mark; /* from stamp_mark, where the times may miss a change; else 0 */
    uint32_t device;
    uint32_t links;
    uid_t owner;
    mode_t mode;
};

/* Follows no symlink. -1 with errno set. */
int stamp_read(int dir_fd, const char *path, struct stamp *stamp);
/* For a name in an open directory. Takes one system call, and leaves `mark` 0. */
int stamp_read_unmarked(int dir_fd, const char *name, struct stamp *stamp);

/* Whether the file is on a tmpfs, where a write through a mapping changes none of its times. */
bool stamp_needs_mark(int fd);
/* The start of a regular file's digest, or 0 if it cannot be read. Holes are not read. */
uint64_t stamp_mark(int dir_fd, const char *path);

/* Whether both stamps are of one inode, whatever its name and contents were. */
bool stamps_same_file(const struct stamp *left, const struct stamp *right);
/* An order in which the stamps of one inode are neighbours. */
int stamps_compare_files(const struct stamp *left, const struct stamp *right);
/*
 * Whether both are of one inode, with no write between. Ignores the change time, which a rename
 * sets.
 */
bool stamps_same_contents(const struct stamp *left, const struct stamp *right);
