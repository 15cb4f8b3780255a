#include "changes/stamp.h"

#include "base/digest.h"
#include "base/file.h"
#include "base/units.h"

#include <linux/magic.h>
#include <string.h>
#include <sys/statfs.h>

enum {
    MINOR_BITS = 20,
};

static int64_t nanoseconds(struct statx_timestamp time)
{
    return nanoseconds_of((struct timespec){time.tv_sec, time.tv_nsec});
}

int stamp_read_unmarked(int dir_fd, const char *name, struct stamp *stamp)
{
    struct statx status;
    if (statx(dir_fd, name, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH | AT_NO_AUTOMOUNT,
              STATX_BASIC_STATS | STATX_BTIME, &status) < 0)
        return -1;
    *stamp = (struct stamp){
        .inode = status.stx_ino,
        .born = nanoseconds(status.stx_mask & STATX_BTIME ? status.stx_btime : status.stx_mtime),
        .changed = nanoseconds(status.stx_ctime),
        .modified = nanoseconds(status.stx_mtime),
        .size = status.stx_size,
        .device = status.stx_dev_major << MINOR_BITS | status.stx_dev_minor,
        .links = status.stx_nlink,
        .owner = status.stx_uid,
        .mode = status.stx_mode,
    };
    return 0;
}

bool stamp_needs_mark(int fd)
{
    struct statfs system;
    return fstatfs(fd, &system) == 0 && system.f_type == TMPFS_MAGIC;
}

uint64_t stamp_mark(int dir_fd, const char *path)
{
    static const char zeros[PAGE_BYTES];
    char page[PAGE_BYTES];
    struct hasher hasher;
    scoped(fd) int fd = open_regular(dir_fd, path);
    if (fd < 0)
        return 0;
    hasher_start(&hasher);
    ssize_t size = PAGE_BYTES;
    for (off_t at = 0; size == PAGE_BYTES && (at = lseek(fd, at, SEEK_DATA)) >= 0; at += size) {
        size = pread(fd, page, sizeof page, at);
        /* Reading a hole through a mapping fills it with zeros, which is no change. */
        if (size > 0 && memcmp(page, zeros, (size_t)size) != 0) {
            hasher_add(&hasher, &at, sizeof at);
            hasher_add(&hasher, page, (size_t)size);
        }
    }
    struct digest digest = hasher_finish(&hasher);
    digest.hex[2 * sizeof(uint64_t)] = '\0';
    return strtoull(digest.hex, NULL, 16);
}

int stamp_read(int dir_fd, const char *path, struct stamp *stamp)
{
    scoped(fd) int fd = open_no_links(dir_fd, path, O_PATH | O_NOFOLLOW, 0);
    if (fd < 0 || stamp_read_unmarked(fd, "", stamp) < 0)
        return -1;
    if (S_ISREG(stamp->mode) && stamp_needs_mark(fd))
        stamp->mark = stamp_mark(dir_fd, path);
    return 0;
}

/* A file system gives a deleted file's inode number to the next new one, but not its birth time. */
int stamps_compare_files(const struct stamp *left, const struct stamp *right)
{
    if (left->inode != right->inode)
        return left->inode < right->inode ? -1 : 1;
    if (left->device != right->device)
        return left->device < right->device ? -1 : 1;
    return (left->born > right->born) - (left->born < right->born);
}

bool stamps_same_file(const struct stamp *left, const struct stamp *right)
{
    return stamps_compare_files(left, right) == 0;
}

bool stamps_same_contents(const struct stamp *left, const struct stamp *right)
{
    return stamps_same_file(left, right) && left->mode == right->mode &&
           left->size == right->size && left->modified == right->modified &&
           left->mark == right->mark;
}
