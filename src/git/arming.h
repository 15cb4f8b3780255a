/* Recognises the hooks and the settings by which a repository makes git run a program. */
#pragma once

#include "git/config.h"

bool git_is_hook_name(const char *name);
/*
 * Returns `now` without the settings that can name a program, except those that `before` has too.
 * Where a removed setting had replaced one in `before`, the earlier one is restored. `removed` gets
 * the keys of the removed settings.
 */
struct git_config git_config_disarm(struct arena *arena, const struct git_config *now,
                                    const struct git_config *before, struct strings *removed);
