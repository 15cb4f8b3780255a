/* Finds the shared libraries that a program brings along, as conda's and Homebrew's Node do. */
#pragma once

#include "base/arena.h"

struct linkage {
    const char *loader;
    struct strings needed;
    struct strings search; /* RPATH and RUNPATH, with $ORIGIN as written */
};

/* False unless the file is a 64-bit ELF program or library. */
bool linkage_read(struct arena *arena, int fd, struct linkage *linkage);

/* Adds the loader, and each library found by the search paths that the files themselves name. */
void libraries_find(struct arena *arena, const char *program, struct strings *paths);
