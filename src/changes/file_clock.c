#include "changes/file_clock.h"

#include "base/scoped.h"
#include "base/system.h"
#include "base/units.h"

#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <time.h>

enum {
    MICROSECOND = 1000,
    WAIT_SECONDS_MAX = 3, /* any longer, and the clock has been set back */
};

int64_t file_clock_coarse(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return nanoseconds_of(now);
}

bool file_clock_can_push(int fd)
{
    struct statfs system;
    if (fstatfs(fd, &system) < 0)
        return false;
    const uint32_t type = (uint32_t)system.f_type;
    return type == EXT4_SUPER_MAGIC || type == XFS_SUPER_MAGIC || type == BTRFS_SUPER_MAGIC ||
           type == TMPFS_MAGIC;
}

/* A file gets the exact time only if its last one was read. An older kernel gives the tick's. */
static int64_t push(void)
{
    scoped(fd) int fd = memfd_create("clock", MFD_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0 || futimens(fd, NULL) < 0 || fstat(fd, &status) < 0)
        return 0;
    return nanoseconds_of(status.st_ctim);
}

void file_clock_await(int64_t time, bool can_push)
{
    for (int64_t left;
         (left = time - file_clock_coarse()) > 0 && left < WAIT_SECONDS_MAX * (int64_t)SECOND;) {
        if (can_push && push() >= time)
            return;
        nanosleep(&(struct timespec){.tv_nsec = SECOND / 4000}, NULL);
    }
}

uint64_t file_clock_mark(bool can_push)
{
    const int64_t time_us = nanoseconds_of(clock_calendar()) / MICROSECOND + 1;
    file_clock_await(time_us * MICROSECOND, can_push);
    return (uint64_t)time_us;
}
