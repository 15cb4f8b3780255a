/*
 * Writes a run's private git directory: a copy of the host's refs and index, with harmless
 * settings, that borrows the host's objects through objects/info/alternates. Nothing here reads
 * what a run has left in one.
 *
 * A "kept" directory lies in an agent's state, and serves one run after another.
 */
#pragma once

#include "git/repository.h"

/* In a kept directory: the host's HEAD and refs at the time when the directory was filled. */
#define ORIGIN_FILE "tallybox-origin"
/* Starts tallybox's part of info/exclude. Kept directories have this line, so it cannot change. */
#define EXCLUDES_HEADING "# Paths that this run cannot read or change"

/* Creates `repository->private_folder`, with as few files as git allows, since each costs time. */
int git_private_create(const struct git_repository *repository, struct error *error);
/* Fills a kept directory afresh from the host's repository. Follows no symlink in it. */
int git_private_renew(const struct git_repository *repository, struct error *error);
/* Adapts a kept directory to this run's boundary, and leaves its refs as they are. */
int git_private_resume(const struct git_repository *repository, struct error *error);
