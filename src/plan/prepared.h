/* The absent files that a contract requires: made for a launch, and removed if left untouched. */
#pragma once

#include "plan/plan.h"

struct prepared_file {
    int dir_fd;
    const char *path;
    struct stat status;
};

struct prepared_files LIST(struct prepared_file);

/*
 * Makes the required files that belong in a staged run's copy, or with -1 those that belong on the
 * host. Lists each file that it made, also after a failure.
 */
int files_prepare(const struct plan *plan, int copy_fd, struct arena *arena,
                  struct prepared_files *made, struct error *error);
void files_remove_untouched(const struct prepared_files *made);
