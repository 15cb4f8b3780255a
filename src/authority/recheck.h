/* Whether the boundary and ceiling files, as they are now, still allow a run that is under way. */
#pragma once

#include "authority/permissions.h"

/* What the run was given. */
struct holdings {
    const struct permissions *permissions;
    const struct authority *authority;
    const struct strings *pass_env;
    struct limits limits;
    const struct provider *provider; /* or NULL */
    bool holds_key;                  /* an agent without a gateway has its real key inside */
    const struct host_rules *setup_hosts;
};

int holdings_recheck(const struct holdings *held, struct error *error);
