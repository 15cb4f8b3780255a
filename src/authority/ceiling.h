/* Holds each part of a launch against the supervisor's ceiling. With a NULL one, all passes. */
#pragma once

#include "authority/boundary.h"

#define exceeds(error, ...) fail(error, REASON_EXCEEDS_CEILING, __VA_ARGS__)

struct resolved_ceiling {
    const char *path; /* absolute */
    struct ceiling written;
    struct authority authority;
    struct resolver *resolver;
};

const struct resolved_ceiling *ceiling_load(const struct host *host, const char *path,
                                            struct error *error);

/* Checks the kind, git and on_blocked, and that the ceiling contains `authority`. */
int ceiling_check_boundary(const struct resolved_ceiling *ceiling, const struct boundary *boundary,
                           const struct authority *authority, struct error *error);
int ceiling_check_grant(const struct resolved_ceiling *ceiling, const char *field,
                        const struct grant *grant, struct error *error);
int ceiling_check_setup(const struct resolved_ceiling *ceiling, const struct host_rules *hosts,
                        struct error *error);
int ceiling_check_variables(const struct resolved_ceiling *ceiling, const struct strings *pass_env,
                            struct error *error);
/* Refuses a given limit that is too high, and lowers a default one to the ceiling's. */
int ceiling_check_limits(const struct resolved_ceiling *ceiling, struct limits *limits,
                         struct error *error);

/* The rules, each marked `public_only` unless the ceiling lets its name be a private address. */
struct host_rules ceiling_restrict_hosts(const struct resolved_ceiling *ceiling,
                                         const struct host_rules *rules);
