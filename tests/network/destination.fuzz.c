/* As an entry, a URL, a CONNECT and NO_PROXY. Whatever is accepted must be a plain, stable host. */
#include "base/text.h"
#include "network/confined/proxy/tunnel.h"
#include "network/confined/route.h"

static void check_canonical(struct arena *arena, const struct host_rule *rule)
{
    struct host_rule again;
    struct error error;
    if (rule->host[strspn(rule->host, "abcdefghijklmnopqrstuvwxyz0123456789-_.*:[]")] ||
        host_rule_parse(arena, host_rule_text(arena, rule), &again, &error) < 0 ||
        again.kind != rule->kind || again.port != rule->port ||
        !text_equal(again.host, rule->host) ||
        !host_rule_covers(rule, rule, rule->port ? rule->port : 80))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    scoped(arena) struct arena arena = {0};
    const char *text = arena_bytes(&arena, data, size);
    struct host_rule rule;
    struct error error;
    struct url url;
    if (host_rule_parse(&arena, text, &rule, &error) == 0)
        check_canonical(&arena, &rule);
    if (url_parse(&arena, text, &url))
        check_canonical(&arena, &url.destination);
    if (tunnel_parse_target(&arena, text, size, &rule))
        check_canonical(&arena, &rule);
    route_proxy(&(struct outside){.https_proxy = "proxy", .no_proxy = text},
                &(struct host_rule){HOST_ADDRESS, "192.0.2.1", 443, false}, false);
    return 0;
}
