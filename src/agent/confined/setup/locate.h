/* From the file that a user named to what really runs, and all its parts. */
#pragma once

#include "agent/confined/setup/install.h"
#include "agent/lane.h"

/* `cli->entry` is set. */
int cli_locate(struct arena *arena, const struct lane *lane, struct cli *cli, struct error *error);
