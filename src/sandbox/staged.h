/* A staged workspace inside a sandbox: a copy of it, which may lie over the host's directory. */
#pragma once

#include "plan/mounts.h"

/* How the name of each overlay's work folder starts. */
#define STAGED_WORK "work-"

/* Mounts one in a process of its own, and throws it away. The view has its upper directory. */
bool staged_overlay_works(const struct staged_view *view);
/* For the first process: the root of the staged files, or -1 with errno set. */
int staged_root_open(const struct staged_view *view);
