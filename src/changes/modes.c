#include "changes/modes.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

int mode_set(int fd, mode_t mode)
{
    char path[32]; /* fchmod refuses O_PATH descriptors */
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return chmod(path, mode & ALLPERMS);
}

struct widening mode_widen(int fd, mode_t bits)
{
    const int wanted =
        (bits & S_IRUSR ? R_OK : 0) | (bits & S_IWUSR ? W_OK : 0) | (bits & S_IXUSR ? X_OK : 0);
    struct stat status;
    if (fstat(fd, &status) < 0 || S_ISLNK(status.st_mode) || (status.st_mode & bits) == bits ||
        faccessat(fd, "", wanted, AT_EMPTY_PATH | AT_EACCESS) == 0)
        return (struct widening){.changed = false};
    return (struct widening){fd, mode_set(fd, status.st_mode | bits) == 0, status.st_mode};
}

int mode_restore(const struct widening *widening)
{
    return widening->changed ? mode_set(widening->fd, widening->earlier) : 0;
}
