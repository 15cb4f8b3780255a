/* Why a host refuses a step of the set-up, and the fix. `run` and `doctor` say the same. */
#pragma once

#include "base/error.h"

enum stage {
    STAGE_NAMESPACES,
    STAGE_CAPABILITIES, /* any step that needs capabilities inside the new user namespace */
    STAGE_PROC,
    STAGE_LANDLOCK,
    STAGE_SECCOMP,
};

struct diagnosis {
    const char *name;
    const char *cause;
    const char *fix;
};

/* Gives -1, and sets an error that explains errno: "cannot WHAT", with a cause and fix if known. */
int diagnose(enum stage stage, const char *what, struct error *error);
/* The diagnosis that an error from diagnose() names, or NULL. */
const struct diagnosis *diagnosis_in(const struct error *error);
