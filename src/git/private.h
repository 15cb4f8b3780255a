/* The private git directory: the host's refs and index, over borrowed objects. It is only written.
 */
#pragma once

#include "git/repository.h"

/* In a kept directory: the host's refs when it was filled, HEAD's id first. */
#define ORIGIN_FILE "tallybox-origin"
/* In info/exclude. Kept directories have this line, so it cannot change. */
#define EXCLUDES_HEADING "# Paths that this run cannot read or change"

/* Makes `repository->private_folder`. It has as few files as git allows, since each costs time. */
int git_private_create(const struct git_repository *repository, struct error *error);
/* The same for a folder that is kept between runs. No link in it is followed. */
int git_private_renew(const struct git_repository *repository, struct error *error);
/* Fits a kept folder that goes on from its own refs to this run. */
int git_private_resume(const struct git_repository *repository, struct error *error);
