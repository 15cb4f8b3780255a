/* What the supervisor makes on the host for a launch, and takes away again. */
#pragma once

#include "run/planning.h"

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

int scratch_create(const struct run_plan *plan, struct error *error);
/* Outside a managed sandbox the private folders are real ones. This makes them, empty. */
int scratch_reset_folders(const struct plan *plan, struct error *error);
int scratch_remove(const struct run_plan *plan);
