/* What a boundary can allow besides files and hosts. A set of them is an `unsigned`. */
#pragma once

#include "base/json.h"

enum feature {
    FEATURE_DEBUG = 1 << 0,
    FEATURE_NAMESPACES = 1 << 1,
    FEATURES_ALL = FEATURE_DEBUG | FEATURE_NAMESPACES,
};

/* In the order of the bits, and ended by NULL. */
extern const char *const feature_names[];

/* The name of the first in a set that is not empty. */
const char *feature_name(unsigned features);
/* Adds their names to the array `features`. An empty set makes no such member. */
void features_add_json(cJSON *parent, unsigned features);
