/* Landlock's system calls, and the rights that older kernel headers lack. */
#pragma once

#include <stdint.h>

enum {
    LANDLOCK_ABI_REQUIRED = 2,
    LANDLOCK_ABI_TRUNCATE = 3,
    LANDLOCK_ABI_DEVICE_IOCTL = 5,
    LANDLOCK_ABI_SCOPES = 6,
    LANDLOCK_ABI_RESOLVE_UNIX = 9,
};

enum {
    RIGHT_EXECUTE = 1 << 0,
    RIGHT_WRITE_FILE = 1 << 1,
    RIGHT_READ_FILE = 1 << 2,
    RIGHT_READ_DIR = 1 << 3,
    RIGHT_MAKE_CHAR = 1 << 6,
    RIGHT_MAKE_BLOCK = 1 << 11,
    RIGHT_REFER = 1 << 13,
    RIGHT_TRUNCATE = 1 << 14,
    RIGHT_DEVICE_IOCTL = 1 << 15,
    RIGHT_RESOLVE_UNIX = 1 << 16,

    RIGHTS_READ = RIGHT_EXECUTE | RIGHT_READ_FILE | RIGHT_READ_DIR,
    /* RIGHT_RESOLVE_UNIX is only for a `connect` grant: sockets made inside work without it. */
    RIGHTS_WRITE = (RIGHT_RESOLVE_UNIX - 1) & ~(RIGHT_MAKE_CHAR | RIGHT_MAKE_BLOCK),
    /* The rights that a rule on anything but a directory may have. */
    RIGHTS_OF_FILES =
        RIGHT_EXECUTE | RIGHT_WRITE_FILE | RIGHT_READ_FILE | RIGHT_TRUNCATE | RIGHT_DEVICE_IOCTL,
};

struct ruleset {
    int fd;
    int abi;
    uint64_t handled;
};

/* These functions fail with -1 and errno set. */
int landlock_abi(void);
/* Opens a ruleset that restricts every file right, signals and abstract sockets where it can. */
int ruleset_open(struct ruleset *ruleset);
/* Rights that the kernel does not know are left out. */
int ruleset_allow(const struct ruleset *ruleset, int path_fd, uint64_t rights);
/* A file gets those of the rights that a file can have. A path that does not open gets no rule. */
int ruleset_allow_path(const struct ruleset *ruleset, const char *path, uint64_t rights);
/* Sets no_new_privs and confines the calling thread. */
int ruleset_enforce(const struct ruleset *ruleset);
void ruleset_release(struct ruleset *ruleset);
/* Lets the calling process signal only itself and its descendants, and restricts nothing else. */
int landlock_scope_signals(void);
