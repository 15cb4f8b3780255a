/* Files that a filter encrypts, as git-crypt's does. Git inside has no key, and leaves them alone.
 */
#pragma once

#include "git/script.h"

/* Sets `repository->locked`. It starts git only if the repository has such a filter. */
int git_locked_find(struct git_runner *runner, struct git_repository *repository,
                    struct error *error);
