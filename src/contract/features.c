#include "contract/features.h"

const char *const feature_names[] = {"debug", "namespaces", NULL};

const char *feature_name(unsigned features)
{
    return feature_names[__builtin_ctz(features)];
}

void features_add_json(cJSON *parent, unsigned features)
{
    for (; features; features &= features - 1)
        json_add_text(json_array_in(parent, "features"), NULL, feature_name(features));
}
