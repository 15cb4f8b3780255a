/* Where a request is going, and whether the caller's own proxy takes it there. Pure functions. */
#pragma once

#include "network/confined/config.h"

struct url {
    bool secure;
    struct host_rule destination; /* one host, with its port */
    const char *authority;        /* as written */
    const char *rest;             /* the path and query; may be empty */
};

/* HOST or HOST:PORT, with no wildcard. With a `usual_port` of 0, the port must be there. */
bool destination_parse(struct arena *arena, const char *authority, uint16_t usual_port,
                       struct host_rule *destination);
/* An absolute http or https URL without credentials. */
bool url_parse(struct arena *arena, const char *text, struct url *url);
/* The proxy's URL, or NULL to dial directly. `plain` is for unencrypted HTTP. */
const char *route_proxy(const struct outside *outside, const struct host_rule *destination,
                        bool plain);
