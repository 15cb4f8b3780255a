/* What in a repository makes git run a program. */
#pragma once

#include "git/config.h"

bool git_is_hook_name(const char *name);
/*
 * `now` without the settings that can name a program, unless `before` has them too. One that took
 * the place of an earlier one gives way to it. `removed` gets their keys.
 */
struct git_config git_config_disarm(struct arena *arena, const struct git_config *now,
                                    const struct git_config *before, struct strings *removed);
