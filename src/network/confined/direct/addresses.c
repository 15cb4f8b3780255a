#include "network/confined/direct/addresses.h"

#include "base/text.h"
#include "network/confined/lock.h"
#include "network/confined/route.h"

#include <netdb.h>
#include <sys/utsname.h>

/* 198.19.192.0/18, the end of a range that is reserved for benchmarks (RFC 2544). */
#define FIRST_PLACEHOLDER 0xc613c000U

static struct arena names_arena;
static struct strings names; /* in the order of their placeholders */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

bool placeholder_of(const char *name, struct in_addr *address)
{
    HOLD(&mutex);
    uint32_t index = 0;
    while (index < names.count && !text_equal(names.items[index], name))
        index++;
    if (index == PLACEHOLDERS_MAX)
        return false;
    if (index == names.count)
        list_add(&names_arena, &names, arena_text(&names_arena, name));
    address->s_addr = htonl(FIRST_PLACEHOLDER + index);
    return true;
}

/* The C library walks only the local sources, which for hosts is /etc/hosts. */
static struct strings names_of(struct arena *arena, in_addr_t address)
{
    struct strings found = {0};
    HOLD(&mutex);
    const uint32_t index = ntohl(address) - FIRST_PLACEHOLDER;
    if (index < names.count) {
        list_add(arena, &found, names.items[index]);
        return found;
    }
    for (const struct hostent *entry; (entry = gethostent());) {
        if (entry->h_addrtype != AF_INET || memcmp(entry->h_addr, &address, sizeof address) != 0)
            continue;
        list_add(arena, &found, arena_text(arena, entry->h_name));
        for (char *const *alias = entry->h_aliases; *alias; alias++)
            list_add(arena, &found, arena_text(arena, *alias));
    }
    endhostent();
    return found;
}

struct host_rule destination_at(struct arena *arena, const struct host_rules *rules,
                                const struct in6_addr *address, uint16_t port)
{
    struct host_rule best = host_rule_of_address(arena, address, port);
    if (best.kind == HOST_LOOPBACK)
        best.host = "localhost";
    if (best.kind == HOST_LOOPBACK || !IN6_IS_ADDR_V4MAPPED(address))
        return best;

    const struct strings candidates = names_of(arena, address->s6_addr32[3]);
    list_each (name, &candidates) {
        struct host_rule named;
        if (!destination_parse(arena, *name, port, &named) || named.kind != HOST_NAME ||
            named.port != port)
            continue;
        if (host_rules_allow(rules, &named))
            return named;
        if (best.kind == HOST_ADDRESS && !host_rules_allow(rules, &best))
            best = named;
    }
    return best;
}

bool is_own_name(const char *name)
{
    struct utsname system;
    const size_t length = strcspn(name, ".");
    if (uname(&system) < 0)
        return false;
    return strcspn(system.nodename, ".") == length &&
           strncasecmp(system.nodename, name, length) == 0;
}
