/* Getting past modes that a child took away from the files' own owner, and putting them back. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct widening {
    int fd;
    bool changed;
    mode_t earlier; /* if the mode was changed */
};

/* Gives the owner the permissions in `bits`, if the caller lacks them. `fd` may be O_PATH. */
struct widening mode_widen(int fd, mode_t bits);
/* Undoes mode_widen, if that changed anything. -1 with errno set. */
int mode_restore(const struct widening *widening);
/* As fchmod, but `fd` may be O_PATH. */
int mode_set(int fd, mode_t mode);
