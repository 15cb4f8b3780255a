/* What the kernel needs, besides a program itself, to start it. */
#pragma once

#include "base/arena.h"

enum {
    PROGRAM_HEAD_BYTES = 4096
};

struct interpreter {
    bool is_script;
    const char *path;     /* after `#!`, or an ELF file's loader; NULL if there is neither */
    const char *searched; /* NAME, for `#!/usr/bin/env NAME` */
};

/* Reads the first bytes of a program. */
struct interpreter interpreter_parse(struct arena *arena, const char *head, size_t size);
