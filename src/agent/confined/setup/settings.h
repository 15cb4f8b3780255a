/* Builds a CLI's settings files from the pieces of JSON in a lane's steps. */
#pragma once

#include "base/json.h"

/* Prints the settings as TOML if `name` ends in .toml, and otherwise as JSON. */
const char *settings_text(struct arena *arena, const char *name, const cJSON *settings);
