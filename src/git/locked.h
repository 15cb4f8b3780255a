/*
 * Finds the files that a filter encrypts, as git-crypt's does. Git in the sandbox has no key, so it
 * is told to leave them alone.
 */
#pragma once

#include "git/script.h"

/* Sets `repository->locked`. Starts git only if the repository has such a filter. */
int git_locked_find(struct git_runner *runner, struct git_repository *repository,
                    struct error *error);
