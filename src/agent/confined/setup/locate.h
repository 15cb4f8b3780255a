/* Finds the program that really runs, and all its parts, from the file that a user named. */
#pragma once

#include "agent/confined/setup/install.h"
#include "agent/lane.h"

/* Starts from `cli->entry`, and replaces that if it only wraps a native program. */
int cli_locate(struct arena *arena, const struct lane *lane, struct cli *cli, struct error *error);
