/*
 * Root's files would run as root outside, so a run of root's may make none setuid or setgid.
 * Seccomp cannot tell a directory from a file, so the first process makes such a chmod for the
 * command. File capabilities need a capability that no run has.
 */
#pragma once

#include "sandbox/filter_rules.h"

/* They must come first in the filter. Without a listener, a directory is refused as a file is. */
int set_ids_add_rules(struct arena *arena, bool listens, struct filter_rules *rules);
/* Whether a call of this number may be one for set_ids_answer. */
bool set_ids_may_take(int number);
/* False if the call is no chmod of root's that asks for either bit. */
bool set_ids_answer(int listener, const struct seccomp_notif *notice);
