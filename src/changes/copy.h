/*
 * Brings a copy of the workspace up to date. A file is copied again unless both it and the host's
 * are the very inodes, with the very change times, that were noted when it was last copied. So
 * nothing that one run leaves in the copy reaches the next.
 */
#pragma once

#include "changes/tree.h"
#include "worker/uplink.h"

struct copy_spec {
    const struct uplink *uplink; /* the run's signals and wall limit end the copying */
    const char *folder;          /* holds the copy, as STAGED_COPY, and those notes */
    int host_fd;
    /* Relative paths that `host` lacks. The copy gets an empty stand-in, to mount on. */
    const struct strings *hidden;
    struct tree *host; /* the stamps of all that is not shared become those of the copy */
};

int copy_update(const struct copy_spec *spec, struct error *error);
