/* Automatic clean-up: `scoped(KIND) TYPE name` calls KIND_release(&name) as its scope ends. */
#pragma once

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define scoped(kind) __attribute__((cleanup(kind##_release)))
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* Keeps errno, so that a failure's cause survives the clean-up that follows it. */
static inline void fd_release(int *fd)
{
    const int saved = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}

/* Moves a descriptor out of a scoped variable. */
static inline int fd_take(int *fd)
{
    const int taken = *fd;
    *fd = -1;
    return taken;
}

static inline void memory_release(void *pointer)
{
    free(*(void **)pointer);
}

static inline void dir_release(DIR **dir)
{
    if (*dir)
        closedir(*dir);
}
