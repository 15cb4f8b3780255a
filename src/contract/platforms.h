/* What is usual for each API on each platform: its address, and its clients' variables. */
#pragma once

#include "contract/provider.h"

#define AWS_SECRET_VARIABLE "AWS_SECRET_ACCESS_KEY"
#define GOOGLE_TOKEN_VARIABLE "CLOUDSDK_AUTH_ACCESS_TOKEN"

/* Each list ends with NULL, or is NULL. */
struct platform_defaults {
    enum platform platform;
    enum provider_api api;
    const char *url; /* what clients call their base URL; NULL where no one pattern gives it */

    /* The caller's variables. Of a list, the first that is set counts. */
    const char *url_variable;
    const char *const *key_variables;
    const char *const *region_variables; /* only where a region is needed */
    const char *const *project_variables;

    /* NAME=VALUE for the child. A value may hold {gateway}, {key}, {region} and {project}. */
    const char *const *child_variables;
    const char *base_path; /* of the base URL that a lane is given */
};

/* NULL if that platform does not serve that API. */
const struct platform_defaults *platform_defaults(enum platform platform, enum provider_api api);
/* The public address for the provider's platform and region, or NULL. */
const char *platform_url(struct arena *arena, const struct provider *provider);
/* The caller's variable that names another address, or NULL. */
const char *platform_url_variable(const struct provider *provider);
/* A variable of the caller's that chooses the address but is neither true nor false, or NULL. */
const char *platform_bad_setting(enum platform platform);
