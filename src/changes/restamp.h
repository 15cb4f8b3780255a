/*
 * Gives a private git index the inodes and change times of a view's files. With the host's, the
 * first `git status` in a view would read every file of the repository.
 */
#pragma once

#include "changes/view.h"

/* Applies to each private directory that is made from now on, for the view as it is then. */
void restamp_indexes(const struct git_plan *git, const struct view *view);
