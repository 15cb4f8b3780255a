/* A staged workspace inside a sandbox: a copy of it, which may lie over the host's directory. */
#pragma once

#include "plan/mounts.h"

/* How the name of each overlay's work directory starts. */
#define STAGED_WORK "work-"

/* Tries to mount the view as an overlay, in a child process. Its upper directory must exist. */
bool staged_overlay_works(const struct staged_view *view);
/* For the first process: the root of the staged files, or -1 with errno set. */
int staged_root_open(const struct staged_view *view);
