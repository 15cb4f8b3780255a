/* TRAP_PATHS: records the paths that calls are about to fail on. It needs TRAP_COMMANDS. */
#pragma once

#include "sandbox/traps/call.h"

/* It lists the calls and has no handler, since the thread of receiver.h calls paths_try. */
extern const struct handler paths_handler;

/* Does not answer the call. It takes the lock of records.h when it has something to record. */
void paths_try(const struct call *call);
