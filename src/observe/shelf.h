/* Holds texts that only the receipt needs, so that a long session's memory does not grow. */
#pragma once

#include "base/arena.h"

#include <sys/types.h>

struct shelf {
    struct arena *arena; /* for the first texts, and for any that the disk does not take */
    const char *folder;  /* for the nameless file that has the rest */
    int fd;              /* starts as -1 */
    off_t bytes;
};

struct shelved {
    const char *bytes; /* NULL if they are in the file */
    off_t offset;
    size_t size;
};

struct shelved shelf_put(struct shelf *shelf, const struct strings *texts);
/* Gives no texts if they cannot be read. */
struct strings shelf_get(const struct shelf *shelf, struct arena *arena,
                         const struct shelved *shelved);
