#include "changes/contents.h"

#include "base/digest.h"
#include "base/file.h"

#include <linux/magic.h>
#include <string.h>
#include <sys/statfs.h>

enum {
    PAGE_BYTES = 4096
};

bool contents_change_unseen(int fd)
{
    struct statfs system;
    return fstatfs(fd, &system) == 0 && system.f_type == TMPFS_MAGIC;
}

uint64_t contents_mark(int dir_fd, const char *path)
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
