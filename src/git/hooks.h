/* Finds the hooks that a repository keeps in its working tree, by way of core.hooksPath. */
#pragma once

#include "git/repository.h"

/*
 * Sets `hooks` and `hooks_setting` if the hooks lie in the working tree and the run can read them.
 */
void git_hooks_find(const struct git_reader *reader, struct git_repository *repository);
