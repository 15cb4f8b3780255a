/* How each platform spells an API's paths. Pure functions. */
#pragma once

#include "network/confined/config.h"

#define PLAIN_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._"

struct located_path {
    const char *in_api; /* the same call, as the API's maker spells it; NULL if there is none */
    const char *onward; /* to send, with the contract's own project and region */
    const char *model;  /* where the platform's path names one */
};

struct located_path platform_locate(struct arena *arena, const struct gateway_config *config,
                                    const char *path);
/* The provider's URL for an onward path, which may have a query. */
const char *api_url(struct arena *arena, const struct gateway_config *config, const char *path);

/*
 * A `*` in the pattern stands for a name of those bytes, which is then put in `*name`. The path is
 * compared as sent, so that no escape or `..` can mean more to the provider.
 */
bool path_fits(struct arena *arena, const char *pattern, const char *bytes, const char *path,
               const char **name);
