/* A supervisor's ceiling as it is written. src/authority holds a launch against it. */
#pragma once

#include "contract/boundary.h"
#include "contract/limits.h"
#include "contract/provider.h"

struct ceiling {
    struct boundary boundary;
    struct limits limits;
    const struct provider *provider;
    struct strings pass_env;
    const char *approver;
    bool rejects_blocked; /* it spells out `on_blocked: reject` */
};

int ceiling_parse(struct arena *arena, const struct buffer *bytes, struct ceiling *ceiling,
                  struct error *error);
