/*
 * Reads, writes and copies files as a patch knows them, in trees that may be hostile. Paths are
 * relative to a root's descriptor, and no symlink is followed. Failure is -1 with errno set.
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
/* Whether the name is `.git`, in upper or lower case. */
bool staged_name_is_git(const char *name);
/* The length of the path up to the end of its first `.git`, or 0 if it has none. */
size_t staged_git_length(const char *path);
/* Whether a list in the order of strcmp has that file, or any file below that directory. */
bool staged_is_listed(const struct strings *sorted, const char *path, bool is_folder);
/* Whether a list in the order of path_compare has the path, one of its parents, or ".". */
bool staged_covers(const struct strings *sorted, const char *path);
/* The file with that path, or NULL. */
const struct staged_file *staged_find(const struct staged_files *files, const char *path);
void staged_sort(struct staged_files *files);
/* For list_sort: moves by `from`, and by `to`. A directory comes before what it holds. */
int staged_compare_sources(const void *left, const void *right);
int staged_compare_targets(const void *left, const void *right);
/* The change that undoes `files`. */
struct staged_files staged_reversed(struct arena *arena, const struct staged_files *files);

/* An O_PATH descriptor of the parent of `path`. `create` makes it first, as `mkdir -p` would. */
int staged_open_parent(int root_fd, const char *path, bool create);
/* As lstat, but `st_mode` is 0 if the path is absent or leads through a symlink. */
int staged_status(int root_fd, const char *path, struct stat *status);
/* The nearest directory above `path` that exists. */
const char *staged_nearest_folder(struct arena *arena, int root_fd, const char *path);
/* The path cut off one name below that directory: where something may be in a new file's way. */
const char *staged_first_step(struct arena *arena, int root_fd, const char *path);
/* Appends the names in a directory. */
int staged_list(struct arena *arena, int root_fd, const char *folder, struct strings *names);

/* FILE_ABSENT for a type of file that no patch can hold. */
enum file_mode staged_mode(mode_t mode);
/*
 * Appends a file's contents or a symlink's target. Other types of file count as absent. EFBIG past
 * STAGED_BYTES_MAX.
 */
int staged_read(int root_fd, const char *path, struct buffer *bytes, struct file_version *version);
/* Finds only the version, so the file may have any size. */
int staged_version(int root_fd, const char *path, struct file_version *version);
/* Whether `path` can be read, and is that version. */
bool staged_matches(int root_fd, const char *path, const struct file_version *version);
/* Creates a file or symlink, and its missing parents. */
int staged_write(int root_fd, const char *path, enum file_mode mode, const struct buffer *bytes);
/* Copies a file or symlink to the same path in another tree. ESTALE unless it is that version. */
int staged_copy(int from_fd, int to_fd, const char *path, const struct file_version *version);
/*
 * Copies anything but a directory, with its permissions, attributes and times. The target's parent
 * must exist. `flags` is O_EXCL, or O_TRUNC to overwrite a regular file and keep its inode.
 */
int staged_clone(int from_fd, const char *from, int to_fd, const char *to, int flags);
/* Gives one open file the extended attributes of another. Fails only if an ACL would be lost. */
int attributes_copy(int from_fd, int to_fd);

/* Replaces one of tallybox's own records, and syncs it. `dir_fd` must not be O_PATH. */
int json_file_publish(int dir_fd, const char *name, const cJSON *json);
/* NULL with errno set. */
cJSON *json_file_read(int dir_fd, const char *path);

/* Whether the file was written, renamed or given another mode at or after that time. */
bool staged_changed_since(const struct stat *status, uint64_t since_us);
