/*
 * Handles a workspace that is too large to copy. Its largest parts are "shared": they stay on the
 * host, and show through an overlay whose upper layer is the copy. Linux refuses to rename a
 * directory that has any part in the lower layer, so as little as possible is shared, and every
 * other directory is made opaque.
 */
#pragma once

#include "changes/tree.h"
#include "git/worktree.h"

/*
 * Marks the nodes to be shared, and returns whether there are any. The `needed` paths, which are
 * relative, are copied whatever their size. `room` is the free space for the copy, in bytes.
 */
bool sharing_choose(struct node *root, const struct git_worktree *worktree,
                    const struct strings *needed, uint64_t room);
void sharing_clear(struct node *node);
/* Call after the copy's last change. Hides the host's unshared files. -1 with errno set. */
int sharing_seal(const struct node *root, int copy_fd);
/* Adds to a scan of the copy the shared files that still show through it. */
void sharing_complete(struct tree *scan, const struct node *root, int copy_fd);
/* Whether a directory of an upper layer hides the one below it. */
bool sharing_is_opaque(int copy_fd, const char *path);
