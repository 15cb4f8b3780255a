/* Narrows a saved run's change to the part that `apply` is to land, by its flags. */
#pragma once

#include "changes/apply.h"

/* Relative paths, sorted. "." stands for all. */
struct selection {
    struct strings ignored;  /* the run's ignored files that land as well */
    struct strings written;  /* held for review, and to land all the same */
    struct strings excluded; /* not to land */
};

/*
 * Call with the workspace locked. Takes the excluded paths out of the application, and notes them
 * for a later reversal. Fails if a file that is held for review would land without being named.
 */
int selection_narrow(struct arena *arena, const struct selection *selection, const char *run_id,
                     struct application *application, struct error *error);
