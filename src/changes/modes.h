/*
 * A run can remove the owner's permissions from its files, to keep tallybox out of them. These
 * functions add the permissions back for a while.
 */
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
