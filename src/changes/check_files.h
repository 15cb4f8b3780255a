/*
 * Finds the files in an agent's patch that belong to the acceptance check itself, such as its tests
 * and their settings. An agent could make the check pass by editing those.
 */
#pragma once

#include "changes/plan.h"

struct check_files {
    struct strings all;     /* a second check sees these as they were; relative and sorted */
    struct strings altered; /* those of them whose change makes a second check necessary */
};

/* The words of a command that may name files, as patterns for names_match. */
struct strings files_named_by(struct arena *arena, const struct plan *plan,
                              const struct strings *command);
/* Finds none if the contract has its own accept.pristine. */
struct check_files check_files_find(struct arena *arena, const struct plan *plan,
                                    const struct staged_files *files);
