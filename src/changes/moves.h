/* Where the host's files end up that a patch may neither hold nor delete. */
#pragma once

#include "changes/list.h"
#include "receipt/stage.h"

/*
 * From classified differences. Such a file follows its directory, and is set aside where something
 * else of the change is to take its place.
 */
struct staged_moves moves_find(struct arena *arena, const struct differences *differences,
                               const char *workspace, const char *run_id);
/* Where these moves take the submodule at that relative path. NULL if they remove it. */
const char *moves_submodule_root(struct arena *arena, const struct staged_moves *moves,
                                 const char *root);
/* Whether the move only takes a host's file out of the patch's way. */
bool move_sets_aside(const struct staged_move *move);
