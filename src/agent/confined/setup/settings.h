/* A CLI's settings files, put together from JSON. */
#pragma once

#include "base/json.h"

/* Takes `more`. Objects merge, arrays join, and any other value replaces the earlier one. */
void settings_merge(cJSON *settings, cJSON *more);
/* As TOML if the name ends in .toml, and else as JSON. */
const char *settings_text(struct arena *arena, const char *name, const cJSON *settings);
