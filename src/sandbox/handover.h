/* What the first process tells tallybox-init, which it becomes: see traps.h. */
#pragma once

#include "base/message.h"
#include "sandbox/reaper.h"
#include "sandbox/traps.h"

/* It is in a memory file, whose descriptor is tallybox-init's only argument. */
struct handover {
    struct reaper reaper;
    struct traps traps;
    /* To the command's process, which takes the calls to trap and answers with their listener. */
    int command_fd;
};

/* For `struct handover` and `struct filter_exceptions`. */
describer carry_handover, carry_exceptions;
