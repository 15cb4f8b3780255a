/* The values of `format` that are checked. JSON Schema makes any other a mere annotation. */
#pragma once

#include "agent/confined/schema/pattern.h"

enum {
    FORMATS_MAX = 16
};

/* Patterns, compiled as they are needed. It starts zeroed. */
struct formats {
    struct pattern *compiled[FORMATS_MAX];
};

bool format_fits(struct formats *formats, const char *name, const char *text,
                 struct budget *budget);
void formats_release(struct formats *formats);
