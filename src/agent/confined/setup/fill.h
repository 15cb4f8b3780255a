/*
 * Fills in the templates of a lane file, whose syntax is in agent/template.h. The text of a value
 * is never itself read as a template.
 */
#pragma once

#include "base/json.h"

enum {
    TEMPLATE_BYTES_MAX = 64 * 1024 * 1024 /* of all that one launch fills in */
};

/* `values` is an object. Both functions give NULL with an error for a name that it lacks. */
const char *template_text(struct arena *arena, const char *text, const cJSON *values,
                          struct error *error);
/* Fills every string and key. A string that is only a placeholder takes the type of its value. */
cJSON *template_json(struct arena *arena, const cJSON *json, const cJSON *values,
                     struct error *error);
