/* A service as tallybox-net serves it. It never changes once it is read. */
#pragma once

#include "network/confined/headers.h"
#include "network/confined/route.h"

struct served_service {
    const char *name;
    uint16_t port;
    struct url url;
    const char *origin; /* SCHEME://HOST[:PORT], as written */
    const char *base;   /* the URL's path, with no last slash */
    const char *prefix; /* a secret that comes before the base in each request, or "" */
    const char *local;  /* what stands for `origin` inside, the prefix included */
    struct strings allow;
    struct header credential; /* its name is NULL without a key */
    struct strings secrets;   /* the key, in each form that a reply might quote */
};

struct served_services LIST(struct served_service);

/* From the configuration's member `services`. */
int served_services_read(struct arena *arena, const cJSON *array, struct served_services *services,
                         struct error *error);
