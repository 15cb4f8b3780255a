#include "network/confined/route.h"

#include "base/text.h"

bool destination_parse(struct arena *arena, const char *authority, uint16_t usual_port,
                       struct host_rule *destination)
{
    struct error unused;
    if (host_rule_parse(arena, authority, destination, &unused) < 0)
        return false;
    if (!destination->port)
        destination->port = usual_port;
    return destination->port && destination->kind != HOST_ANY && destination->kind != HOST_SUFFIX;
}

bool url_parse(struct arena *arena, const char *text, struct url *url)
{
    url->secure = strncasecmp(text, "https://", strlen("https://")) == 0;
    if (!url->secure && strncasecmp(text, "http://", strlen("http://")) != 0)
        return false;
    const char *authority = text + strlen(url->secure ? "https://" : "http://");
    const size_t length = strcspn(authority, "/?#");
    url->authority = arena_bytes(arena, authority, length);
    url->rest = authority + length;
    return destination_parse(arena, url->authority, url->secure ? 443 : 80, &url->destination);
}

static bool in_block(const struct host_rule *base, unsigned long bits, const char *host)
{
    struct in6_addr first;
    struct in6_addr address;
    if (bits > 128 || !address_parse(base->host, &first) || !address_parse(host, &address))
        return false;
    bits += IN6_IS_ADDR_V4MAPPED(&first) ? 96 : 0;
    return bits <= 128 && address_in_block(&address, first.s6_addr, (unsigned)bits);
}

/* An entry of NO_PROXY: `*`, a domain and all below it, an address, or a block of addresses. */
static bool is_exempted_by(struct arena *arena, char *entry, const struct host_rule *destination)
{
    if (text_equal(entry, "*"))
        return true;
    const char *host = strsep(&entry, "/");
    struct host_rule exempt;
    if (!destination_parse(arena, host + strspn(host, "*."), destination->port, &exempt) ||
        exempt.port != destination->port)
        return false;
    if (entry)
        return in_block(&exempt, strtoul(entry, NULL, 10), destination->host);
    const struct host_rule below = {HOST_SUFFIX, arena_printf(arena, "*.%s", exempt.host),
                                    exempt.port, false};
    return text_equal(exempt.host, destination->host) ||
           host_rule_covers(&below, destination, destination->port);
}

const char *route_proxy(const struct outside *outside, const struct host_rule *destination,
                        bool plain)
{
    const char *proxy = plain && outside->http_proxy ? outside->http_proxy
                        : outside->https_proxy       ? outside->https_proxy
                                                     : outside->all_proxy;
    /* To a proxy, the loopback would mean its own machine and not the caller's. */
    if (!proxy || destination->kind == HOST_LOOPBACK)
        return NULL;

    scoped(arena) struct arena arena = {0};
    char *rest = arena_text(&arena, outside->no_proxy);
    for (char *entry; (entry = strsep(&rest, ", \t"));)
        if (is_exempted_by(&arena, entry, destination))
            return NULL;
    return proxy;
}
