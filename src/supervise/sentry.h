/* What can end a run from outside: the caller's signals, a narrowed authority, a lost mask. */
#pragma once

#include "supervise/run.h"

/* Sets `run->sentry`, which keeps watch for as long as the loop turns. */
void sentry_open(struct run *run);
/* Notes what is at each of the plan's watched paths. */
void sentry_note_paths(struct run *run);
/* Looks now, not at the next sample. */
void sentry_check(struct run *run);
