/* What can be told of a shell command without running it. */
#pragma once

#include "base/arena.h"

/*
 * For `sh -c SCRIPT`: the name that the shell will first look up on PATH, and that the script
 * cannot do without. NULL wherever there is doubt.
 */
const char *script_first_program(struct arena *arena, const struct strings *argv);
