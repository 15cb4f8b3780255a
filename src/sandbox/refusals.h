/* Refuses the calls of the features that are off, and tells the supervisor which were wanted. */
#pragma once

#include "sandbox/reaper.h"

#include <linux/seccomp.h>

/* Answers a call of a feature that is off, or one for set_ids.h. False for any other call. */
bool refusal_answer(int listener, int channel, const struct seccomp_notif *notice);
/* For a first process that has no traps, and so listens for these calls alone. */
const struct reaper_hooks *refusal_hooks(int listener, int channel);
