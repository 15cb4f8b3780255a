/* Removes a tree that a run may have made, however deep it is and whatever its modes. */
#include "base/file.h"
#include "base/message.h"
#include "base/system.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

static int open_for_removal(int dir_fd, const char *name)
{
    struct stat status;
    if (fstatat(dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(status.st_mode) &&
        (status.st_mode & S_IRWXU) != S_IRWXU && fchmodat(dir_fd, name, S_IRWXU, 0) < 0)
        return -1;
    return openat(dir_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

enum {
    REMOVAL_DEPTH_MAX = 8,
    HELD_MAX = 32,
};

/* Directories that are unlinked but still open, so that their blocks are not yet freed. */
struct held_folders {
    int fds[HELD_MAX + 1];
    size_t count;
};

/*
 * Directories below REMOVAL_DEPTH_MAX move up into `top_fd` for a later pass, so a deep tree needs
 * neither stack nor descriptors. Returns 1 after such a move.
 */
static int remove_entry(int dir_fd, const char *name, int top_fd, int depth,
                        struct held_folders *held)
{
    if (unlinkat(dir_fd, name, 0) == 0 || errno == ENOENT)
        return 0;
    if (errno != EISDIR)
        return -1;
    scoped(fd) int fd = open_for_removal(dir_fd, name);
    if (depth == REMOVAL_DEPTH_MAX) {
        char raised[17];
        return random_hex(raised, 8) < 0 || renameat(dir_fd, name, top_fd, raised) < 0 ? -1 : 1;
    }
    scoped(dir) DIR *dir = fd < 0 ? NULL : fdopendir(fd);
    if (!dir)
        return -1;
    const int own_fd = fd_take(&fd);
    int moved = 0;
    for (const struct dirent *entry; (entry = readdir(dir));) {
        if (text_equal(entry->d_name, ".") || text_equal(entry->d_name, ".."))
            continue;
        const int result =
            remove_entry(own_fd, entry->d_name, depth ? top_fd : own_fd, depth + 1, held);
        if (result < 0)
            return -1;
        moved |= result;
    }
    if (held && held->count < HELD_MAX &&
        (held->fds[held->count] = fcntl(own_fd, F_DUPFD_CLOEXEC, 0)) >= 0)
        held->count++;
    return (depth == 0 && moved) || unlinkat(dir_fd, name, AT_REMOVEDIR) == 0 ? moved : -1;
}

static int remove_all(int dir_fd, const char *name, struct held_folders *held)
{
    int result;
    do
        result = remove_entry(dir_fd, name, -1, 0, held);
    while (result > 0);
    return result;
}

int tree_remove(int dir_fd, const char *name)
{
    return remove_all(dir_fd, name, NULL);
}

static void carry_held(struct message *message, void *value)
{
    struct held_folders *held = value;
    for (size_t i = 0; i < held->count; i++)
        carry_fd(message, &held->fds[i]);
}

/*
 * Sends the descriptors to a socket, along with that socket itself, and closes everything. The
 * kernel's garbage collector then drops the last references, from Linux 6.9 on a thread of its own.
 */
static void close_in_background(struct held_folders *held)
{
    int pair[2];
    const bool paired = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) == 0;
    if (paired) {
        held->fds[held->count++] = pair[1];
        packet_send(pair[0], MSG_DONTWAIT, carry_held, held);
    }
    for (size_t i = 0; i < held->count; i++)
        close(held->fds[i]);
    if (paired)
        close(pair[0]);
}

int tree_remove_promptly(const char *path)
{
    struct held_folders held = {0};
    const int result = remove_all(AT_FDCWD, path, &held);
    const int cause = errno;
    close_in_background(&held);
    errno = cause;
    return result == 0 || errno != EMFILE ? result : tree_remove(AT_FDCWD, path);
}
