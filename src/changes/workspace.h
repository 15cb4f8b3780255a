/*
 * The operations of a landing on a workspace. Paths are relative to `root_fd`, and no symlink is
 * followed. Failure is -1 with errno set.
 */
#pragma once

#include <stdbool.h>

/* Returns 1 if the path exists, 0 if not, or -1. */
int workspace_has(int root_fd, const char *path);
/* Renames, and creates the target's missing parents. EEXIST if the target exists. */
int workspace_move(int root_fd, const char *from, const char *to);
/* Takes the flags of unlinkat. Here and below, an absent path is no failure. */
int workspace_remove(int root_fd, const char *path, int flags);
/* Removes the empty parents of `path` below the directory `kept`, as git does after a deletion. */
int workspace_remove_empty_parents(int root_fd, const char *path, const char *kept);
/* Removes a tree of empty directories, to make way for a file. Fails if it holds anything else. */
int workspace_remove_folders(int root_fd, const char *folder);
/* Syncs the file or directory, or with `whole` its whole file system. */
int workspace_sync(int root_fd, const char *path, bool whole);
