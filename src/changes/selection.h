/* Which part of a saved run's change `apply` is to land. */
#pragma once

#include "changes/apply.h"

/* Relative paths, sorted. "." stands for all. */
struct selection {
    struct strings ignored;  /* the run's ignored files that land as well */
    struct strings written;  /* held for review, and to land all the same */
    struct strings excluded; /* not to land */
};

/*
 * With the workspace's lock. Takes what is excluded out of the application, and notes that for a
 * later reversal. It fails if something that is held for review would land unnamed.
 */
int selection_narrow(struct arena *arena, const struct selection *selection, const char *run_id,
                     struct application *application, struct error *error);
