/* Why a host refuses a step of the set-up, and the fix. `run` and `doctor` say the same. */
#pragma once

#include "base/error.h"

enum stage {
    STAGE_NAMESPACES,
    STAGE_CAPABILITIES, /* any step that needs them, inside the new user namespace */
    STAGE_PROC,
    STAGE_LANDLOCK,
    STAGE_SECCOMP,
};

struct diagnosis {
    const char *name;
    const char *cause;
    const char *fix;
};

/* Gives -1, with an error for errno: "cannot WHAT". */
int diagnose(enum stage stage, const char *what, struct error *error);
/* The diagnosis that such an error gives, or NULL. */
const struct diagnosis *diagnosis_in(const struct error *error);
