/* Files, opened and written with care. Failure is -1 with errno set; descriptors close on exec. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

#include <fcntl.h>
#include <stdbool.h>
#include <sys/stat.h>

/* Follows no link in any component: ELOOP if there is one. */
int open_no_links(int dir_fd, const char *path, int flags, mode_t mode);
/* Also refuses to leave `dir_fd`. */
int open_beneath(int dir_fd, const char *path, int flags, mode_t mode);
/* Opens for reading without following links or waiting on a FIFO. EINVAL unless a regular file. */
int open_regular(int dir_fd, const char *path);
/*
 * For a confined process. From now on, where this module's functions may not open a file for
 * reading, they give what `reopen` makes of an O_PATH descriptor of that file.
 */
void file_reads_fall_back_on(int (*reopen)(int path_fd));

/* The path without symlinks, or NULL if it is absent. */
const char *real_path(struct arena *arena, const char *path);

/* Appends all that is left to read. EFBIG as soon as that passes `most` bytes. */
int fd_read_all(int fd, size_t most, struct buffer *out);
/* From now on, a read that would wait gives ECANCELED once `fd` is readable. -1 undoes that. */
void file_reads_cancel_on(int fd);
/* Waits as such a read does. */
int fd_await_input(int fd);
int fd_write_all(int fd, const void *bytes, size_t size);
/* Copies a regular file of that size into an empty one, and passes over its holes. */
int fd_copy_sparse(int from, int to, off_t size);
/* For paths that the caller named: follows links, and reads pipes. */
int file_read(const char *path, size_t most, struct buffer *out);
/* For paths that a child could have written: see open_regular. */
int file_read_regular(int dir_fd, const char *path, size_t most, struct buffer *out);
/* EEXIST if anything has that name, a link included. */
int file_create(int dir_fd, const char *path, const void *bytes, size_t size, mode_t mode);
/* The same, after it has made the missing folders above, with mode 0700. */
int file_create_with_folders(const char *path, const void *bytes, size_t size, mode_t mode);
/* For one of the kernel's settings, which exists already. */
int file_write_setting(const char *path, const char *text);

enum publish_flags {
    PUBLISH_REPLACE = 1, /* otherwise EEXIST if the name is taken */
    PUBLISH_DURABLE = 2, /* on the disk before the call returns */
};

/* Makes `name` appear whole or not at all. A durable one needs a `dir_fd` that is not O_PATH. */
int file_publish(int dir_fd, const char *name, const void *bytes, size_t size, mode_t mode,
                 int flags);
/* A descriptor that reads these bytes from the start, and that nobody can change. */
int file_from_memory(const void *bytes, size_t size);

/* Like `mkdir -p`. */
int folder_create(const char *path, mode_t mode);
/* The same, with mode 0700 and through no link. Returns an O_PATH descriptor of the folder. */
int folder_open_created(int dir_fd, const char *path);
/* Like `rm -rf`, through closed folders and any depth. Follows no link. Absent is success. */
int tree_remove(int dir_fd, const char *name);
/* The same, without waiting for a disk that is told of each freed block, as with `-o discard`. */
int tree_remove_promptly(const char *path);

/* Same inode, size and times. No unprivileged writer can keep the change time. */
bool stat_unchanged(const struct stat *before, const struct stat *after);
