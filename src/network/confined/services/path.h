/* Which requests a service's `allow` lets through. A pure function. */
#pragma once

#include "network/confined/services/served.h"

/*
 * `target` is as the client sent it, less the prefix. A refusal sets `needed` to the entry that
 * would allow the request, or to "" if none can: its path leaves the service's URL, or a server
 * might read it as another path.
 */
bool request_is_allowed(struct arena *arena, const struct served_service *service,
                        const char *method, const char *target, const char **needed);
