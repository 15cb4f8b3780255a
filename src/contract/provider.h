/* What is usual for each provider API. */
#pragma once

#include "contract/contract.h"

struct api_defaults {
    const char *url;          /* what clients call their base URL */
    const char *url_variable; /* where the child looks for the base URL and the key */
    const char *key_variable;
};

const struct api_defaults *api_defaults(enum provider_api api);
/* What is wrong with a base URL, or NULL. */
const char *provider_url_fault(const char *url);
