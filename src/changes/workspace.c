#include "changes/workspace.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "changes/files.h"

#include <stdio.h>

int workspace_has(int root_fd, const char *path)
{
    struct stat status;
    return staged_status(root_fd, path, &status) < 0 ? -1 : status.st_mode != 0;
}

/* NFS lacks RENAME_NOREPLACE, so there the target is checked first. */
int workspace_move(int root_fd, const char *from, const char *to)
{
    scoped(fd) int from_fd = staged_open_parent(root_fd, from, false);
    if (from_fd < 0)
        return -1;
    const size_t length = (size_t)(path_name(from) - from);
    const bool is_beside = (size_t)(path_name(to) - to) == length && strncmp(from, to, length) == 0;
    scoped(fd) int other_fd = is_beside ? -1 : staged_open_parent(root_fd, to, true);
    const int to_fd = is_beside ? from_fd : other_fd;
    if (to_fd < 0)
        return -1;
    if (renameat2(from_fd, path_name(from), to_fd, path_name(to), RENAME_NOREPLACE) == 0)
        return 0;
    if (errno != EINVAL)
        return -1;
    const int taken = workspace_has(root_fd, to);
    if (taken > 0)
        errno = EEXIST;
    if (taken)
        return -1;
    return renameat(from_fd, path_name(from), to_fd, path_name(to));
}

int workspace_remove(int root_fd, const char *path, int flags)
{
    scoped(fd) int parent_fd = staged_open_parent(root_fd, path, false);
    if (parent_fd >= 0 && unlinkat(parent_fd, path_name(path), flags) == 0)
        return 0;
    return errno_means_gone(errno) ? 0 : -1;
}

/* The current directory is never removed, or the caller's shell would be left in a deleted one. */
int workspace_remove_empty_parents(int root_fd, const char *path, const char *kept)
{
    scoped(arena) struct arena arena = {0};
    struct stat here;
    if (stat(".", &here) < 0)
        here = (struct stat){0};
    while (!text_equal(path = path_parent(&arena, path), kept) && !text_equal(path, ".")) {
        struct stat status;
        if (staged_status(root_fd, path, &status) < 0)
            return -1;
        if (status.st_mode && status.st_ino == here.st_ino && status.st_dev == here.st_dev)
            return 0;
        if (workspace_remove(root_fd, path, AT_REMOVEDIR) < 0)
            return errno == ENOTEMPTY || errno == EEXIST || errno == EBUSY || errno == EACCES ||
                           errno == EPERM || errno == EROFS
                       ? 0
                       : -1;
    }
    return 0;
}

int workspace_remove_folders(int root_fd, const char *folder)
{
    scoped(arena) struct arena arena = {0};
    struct strings names = {0};
    if (staged_list(&arena, root_fd, folder, &names) < 0)
        return errno_means_gone(errno) ? 0 : -1;
    list_each (name, &names)
        if (workspace_remove_folders(root_fd, path_join(&arena, folder, *name)) < 0)
            return -1;
    return workspace_remove(root_fd, folder, AT_REMOVEDIR);
}

int workspace_sync(int root_fd, const char *path, bool whole)
{
    scoped(fd) int fd = open_beneath(root_fd, path, O_RDONLY | O_NONBLOCK, 0);
    if (fd < 0)
        return errno_means_gone(errno) || errno == EACCES ? 0 : -1;
    if (whole)
        return syncfs(fd);
    return fsync(fd);
}
