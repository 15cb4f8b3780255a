/*
 * Checks the templates in a lane file, in which {{name}} or {{name|filter}} stands for a value of
 * the run. The worker fills them in: see confined/setup/fill.h.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct placeholder {
    const char *start;
    const char *end;
    const char *name;
    const char *filter; /* or NULL */
};

/* Finds the first placeholder. Braces around anything but a lower-case word are plain text. */
bool placeholder_find(struct arena *arena, const char *text, struct placeholder *found);

/* These refuse an unknown name or filter, and suggest a known one. */
int template_check(const char *text, struct error *error);
int template_check_name(const char *name, struct error *error);
