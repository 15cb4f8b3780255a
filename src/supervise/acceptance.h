/* The contract's independent check, in a fresh sandbox with no provider. */
#pragma once

#include "supervise/run.h"

/* After workspace_finish, for a run that has succeeded so far. It replaces `run->network`. */
void acceptance_run(struct run *run);
