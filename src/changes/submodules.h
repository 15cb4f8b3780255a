/*
 * After a run that wrote to the host's files: the host's `git status` enters each submodule, and
 * obeys whatever `.git` it finds there. So each is put right, wherever the run has moved it.
 */
#pragma once

#include "git/run.h"

struct submodule {
    const struct git_layout *layout;
    int root_fd; /* follows its working tree through renames */
    const char *pointer_text;
    const char *root; /* afterwards; NULL if it is gone */
};

struct submodules {
    const struct uplink *uplink;
    const struct plan *plan;
    const struct git_plan *git;
    struct LIST(struct submodule) list;
};

/* Before the launch. `git` may be NULL. */
int submodules_open(struct submodules *submodules, struct error *error);
/* `git` is told where they now are. */
void submodules_settle(struct submodules *submodules, struct git_run *git);
void submodules_release(struct submodules *submodules);
