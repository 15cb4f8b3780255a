/* Units of memory and of time. */
#pragma once

#include <stdint.h>
#include <time.h>

enum {
    PAGE_BYTES = 4096,
    SECOND = 1000000000, /* in nanoseconds, as a file's times are */
};

/* Wraps around, since anyone can give a file a time centuries away. */
static inline int64_t nanoseconds_of(struct timespec time)
{
    return (int64_t)((uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec);
}

static inline struct timespec timespec_of(int64_t nanoseconds)
{
    return (struct timespec){nanoseconds / SECOND, nanoseconds % SECOND};
}
