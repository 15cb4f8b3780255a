/* What a landing does to a workspace, through no link. Failure is -1 with errno set. */
#pragma once

#include <stdbool.h>

/* 1, 0 or -1. */
int workspace_has(int root_fd, const char *path);
/* Never replaces. */
int workspace_move(int root_fd, const char *from, const char *to);
/* With the flags of unlinkat. For the rest, too, an absent path is no failure. */
int workspace_remove(int root_fd, const char *path, int flags);
/* As git does after a deletion, up to the folder `kept`. */
int workspace_remove_empty_parents(int root_fd, const char *path, const char *kept);
/* Of a folder that a file takes the place of. Fails on anything else in it. */
int workspace_remove_folders(int root_fd, const char *folder);
/* With `whole`, its file system. */
int workspace_sync(int root_fd, const char *path, bool whole);
