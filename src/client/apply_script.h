/* Writes a landing as a shell script, with which a staged run repeats it in its own copy. */
#pragma once

#include "changes/land.h"

/* The script starts in the workspace's root. -1 with errno set. */
int landing_script(const struct landing_spec *spec, const struct locked_workspace *workspace,
                   struct buffer *script);
