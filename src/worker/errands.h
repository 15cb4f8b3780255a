/*
 * The two things that a run must sometimes change beyond its worker's rights. The supervisor has
 * the client do them, so that the launcher needs none of their code: see client/errands.c.
 */
#pragma once

#include "base/places.h"

/* The client's first argument. After a failure it writes the cause to the file on its stdin. */
#define ERRAND_RECOVER "--recover"               /* STATE [--quiet] */
#define ERRAND_MOVE_SUBMODULE "--move-submodule" /* GIT_DIRECTORY ROOT */

/* Finishes or undoes each landing that was cut short, in any workspace. */
void errand_recover(const struct places *places, bool quiet);
/* Tells a submodule's git directory, which may lie outside the workspace, where its files are. */
int errand_move_submodule(const struct places *places, const char *git_folder, const char *root,
                          struct error *error);
