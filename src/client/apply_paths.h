/* Reads the paths that `apply` and `diff` are given. */
#pragma once

#include "changes/selection.h"
#include "client/saved_run.h"

/* --only and --exclude start where the user stands, and --write and --ignored at the root. */
int selection_from_flags(const struct saved_run *run, const struct arguments *arguments,
                         const char *workspace, struct selection *selection, struct error *error);
