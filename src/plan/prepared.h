/* Creates the absent files that a contract requires, and removes any that the run never wrote. */
#pragma once

#include "plan/plan.h"

struct prepared_file {
    int dir_fd;
    const char *path;
    struct stat status;
};

struct prepared_files LIST(struct prepared_file);

/*
 * Creates the required files that belong in the staged copy at `copy_fd`, or if that is -1, those
 * that belong on the host. `made` lists each file that was created, even after a failure.
 */
int files_prepare(const struct plan *plan, int copy_fd, struct arena *arena,
                  struct prepared_files *made, struct error *error);
void files_remove_untouched(const struct prepared_files *made);
