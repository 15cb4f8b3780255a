/*
 * Files as a patch knows them, in trees that may be hostile. Paths are relative to a root's
 * descriptor, and no link is followed. Failure is -1 with errno set.
 */
#pragma once

#include "base/buffer.h"
#include "receipt/stage.h"

enum {
    STAGED_BYTES_MAX = 512 << 20, /* both sides of a change together: git reads no larger patch */
    STAGED_FILES_MAX = 100000,
    STAGED_PATH_MAX = 4000,
};

/* `name` in `folder`, where "." is the root. */
const char *staged_path(struct arena *arena, const char *folder, const char *name);
/* Git's own name for its directory, in any case. */
bool staged_name_is_git(const char *name);
/* The length of the path up to the end of its first such name, or 0. */
size_t staged_git_length(const char *path);
/* Whether a list in the order of strcmp has that file, or any file below that folder. */
bool staged_is_listed(const struct strings *sorted, const char *path, bool is_folder);
/* Whether a list in the order of path_compare has the path, a folder that holds it, or ".". */
bool staged_covers(const struct strings *sorted, const char *path);
/* NULL if there is none. */
const struct staged_file *staged_find(const struct staged_files *files, const char *path);
void staged_sort(struct staged_files *files);
/* For list_sort: moves by `from`, and by `to`. A directory comes before what it holds. */
int staged_compare_sources(const void *left, const void *right);
int staged_compare_targets(const void *left, const void *right);
/* The same change, backwards. */
struct staged_files staged_reversed(struct arena *arena, const struct staged_files *files);

/* An O_PATH descriptor of the folder that holds `path`. With `create`, as `mkdir -p` would. */
int staged_open_parent(int root_fd, const char *path, bool create);
/* `st_mode` is 0 where nothing has that path, which includes one that leads through a link. */
int staged_status(int root_fd, const char *path, struct stat *status);
/* The nearest folder above `path` that exists. */
const char *staged_nearest_folder(struct arena *arena, int root_fd, const char *path);
/* The path up to its next name below that folder: what may be in the way of a new file. */
const char *staged_first_step(struct arena *arena, int root_fd, const char *path);
/* Appends a folder's names. */
int staged_list(struct arena *arena, int root_fd, const char *folder, struct strings *names);

/* Appends the contents or the target. What a patch cannot carry is absent. EFBIG past the limit. */
int staged_read(int root_fd, const char *path, struct buffer *bytes, struct file_version *version);
/* The version alone, of a file of any size. */
int staged_version(int root_fd, const char *path, struct file_version *version);
/* Whether `path` can be read, and is that version. */
bool staged_matches(int root_fd, const char *path, const struct file_version *version);
/* Makes a new file or link, and the folders that lead to it. */
int staged_write(int root_fd, const char *path, enum file_mode mode, const struct buffer *bytes);
/* Copies a file or link to the same path in another tree. ESTALE unless it is that version. */
int staged_copy(int from_fd, int to_fd, const char *path, const struct file_version *version);
/*
 * Copies anything but a directory, with its permissions, attributes and times. The directory that
 * is to hold it exists. With O_TRUNC for `flags`, in place of O_EXCL, a file there keeps its inode.
 */
int staged_clone(int from_fd, const char *from, int to_fd, const char *to, int flags);
/* Gives one open file the extended attributes of another. Only an ACL that is lost is a failure. */
int attributes_copy(int from_fd, int to_fd);

/* A record of tallybox's own. It is on the disk when this returns; `dir_fd` is not O_PATH. */
int json_file_publish(int dir_fd, const char *name, const cJSON *json);
/* NULL with errno set. */
cJSON *json_file_read(int dir_fd, const char *path);

/* Whether the file was written, renamed or given another mode at or after that time. */
bool staged_changed_since(const struct stat *status, uint64_t since_us);
/* Returns a time that is after every write so far, and before every later write. */
uint64_t staged_clock_mark(void);
