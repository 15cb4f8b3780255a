/*
 * A setuid file of root's would run as root outside, so a run of root's may make no file setuid or
 * setgid. Directories may have those bits, but seccomp cannot tell a directory from a file, so the
 * first process makes such a chmod for the command. File capabilities need a capability that no run
 * has.
 */
#pragma once

#include "sandbox/filter_rules.h"

/* These rules must come first in the filter. Without a listener, directories are refused too. */
int set_ids_add_rules(struct arena *arena, bool listens, struct filter_rules *rules);
/* Whether a call of this number may be one for set_ids_answer. */
bool set_ids_may_take(int number);
/* False if the call is no chmod of root's that asks for either bit. */
bool set_ids_answer(int listener, const struct seccomp_notif *notice);
