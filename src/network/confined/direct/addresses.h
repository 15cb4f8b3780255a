/* Which host a client inside means by an address. Nothing here asks a name server. */
#pragma once

#include "contract/hosts.h"

enum {
    PLACEHOLDERS_MAX = 16384
};

/* The address that stands for `name` inside, for the whole run. False once all are given out. */
bool placeholder_of(const char *name, struct in_addr *address);
/*
 * The first that applies of: the name that a placeholder stands for; an allowed name that
 * /etc/hosts gives the address; the address itself, if it is allowed or has no name; its first name
 * in /etc/hosts.
 */
struct host_rule destination_at(struct arena *arena, const struct host_rules *rules,
                                const struct in6_addr *address, uint16_t port);
/* Programs look the machine's own name up for themselves, and mean no host outside. */
bool is_own_name(const char *name);
