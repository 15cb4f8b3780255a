/*
 * Plans the renames for the host's files that a patch may neither hold nor delete, above all those
 * that git ignores.
 */
#pragma once

#include "changes/list.h"
#include "receipt/stage.h"

/*
 * Takes classified differences. An ignored file follows its directory if the run renamed that, and
 * is set aside if another file of the change needs its place.
 */
struct staged_moves moves_find(struct arena *arena, const struct differences *differences,
                               const char *workspace, const char *run_id);
/* Where these moves take the submodule at that relative path. NULL if they remove it. */
const char *moves_submodule_root(struct arena *arena, const struct staged_moves *moves,
                                 const char *root);
/* Whether the move only takes a host's file out of the patch's way. */
bool move_sets_aside(const struct staged_move *move);
