/*
 * Repairs submodules after a direct run. The host's `git status` enters each submodule, and obeys
 * whatever `.git` it finds there. So each `.git` file is restored, wherever the run has moved the
 * submodule.
 */
#pragma once

#include "git/run.h"

struct submodule {
    const struct git_layout *layout;
    int root_fd; /* follows its working tree through renames */
    const char *pointer_text;
    const char *root; /* after the run; NULL if it is gone */
};

struct submodules {
    const struct uplink *uplink;
    const struct plan *plan;
    const struct git_plan *git;
    struct LIST(struct submodule) list;
};

/* Call before the launch. Notes each submodule that the run may move. */
int submodules_open(struct submodules *submodules, struct error *error);
/* Call after the run. Also tells `git` where the submodules now are. */
void submodules_settle(struct submodules *submodules, struct git_run *git);
void submodules_release(struct submodules *submodules);
