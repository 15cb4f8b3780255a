/* The allowlist and the choice of the caller's proxy. Nothing here connects to anything. */
#include "network/confined/route.h"
#include "support/check.h"

static struct arena arena;

static struct host_rule rule_of(const char *text)
{
    struct host_rule rule;
    struct error error;
    if (host_rule_parse(&arena, text, &rule, &error) < 0)
        abort();
    return rule;
}

static void check_canonical_forms(void)
{
    static const char *const cases[][2] = {
        {"Example.COM.", "example.com"},
        {"example.com:08443", "example.com:8443"},
        {"*.Example.com:1", "*.example.com:1"},
        {"*:22", "*:22"},
        {"my_host", "my_host"},
        {"2001:DB8:0::1", "[2001:db8::1]"},
        {"[::ffff:192.0.2.1]:80", "192.0.2.1:80"},
        {"LocalHost.:3000", "localhost:3000"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct host_rule rule = rule_of(cases[i][0]);
        check_text(host_rule_text(&arena, &rule), cases[i][1], cases[i][0]);
    }
}

static void check_bad_entries(void)
{
    static const char *const cases[][2] = {
        {"", "not a host name"},
        {"https://example.com", "is a URL"},
        {"example.com/path", "a path"},
        {"10.0.0.0/8", "a range"},
        {"example.com:0", "bad port"},
        {"example.com:65536", "bad port"},
        {"example.com:+80", "bad port"},
        {"example.com:", "bad port"},
        {"a.*.com", "misplaced *"},
        {"*example.com", "misplaced *"},
        {"a..com", "not a host name"},
        {".example.com", "not a host name"},
        {"example.com..", "not a host name"},
        {"user@example.com", "character"},
        {"a.com,b.com", "character"},
        {"a.com%00.b.com", "character"},
        {"a.com\\.b.com", "character"},
        {"a.com .b.com", "character"},
        {"b\xc3\xbc.de", "xn--"},
        {"127.1", "in full"},
        {"2130706433", "in full"},
        {"0x7f000001", "in full"},
        {"0177.0.0.1", "in full"},
        {"127.0.0.1.", "in full"},
        {"[fe80::1%eth0]", "IPv6"},
        {"[::1", "IPv6"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct host_rule rule;
        struct error error = {0};
        const int result = host_rule_parse(&arena, cases[i][0], &rule, &error);
        check(result < 0 && strstr(error.message, cases[i][1]), "\"%s\" is refused: %s",
              cases[i][0], cases[i][1]);
    }
}

static void check_covering(void)
{
    static const struct {
        const char *have;
        const char *need;
        bool covered;
    } cases[] = {
        {"example.com", "example.com:80", true},
        {"example.com", "example.com:443", true},
        {"example.com", "example.com:22", false},
        {"example.com:22", "example.com:443", false},
        {"example.com", "www.example.com:443", false},
        {"example.com", "*.example.com:443", false},
        {"*.example.com", "a.b.example.com:443", true},
        {"*.example.com", "*.a.example.com:443", true},
        {"*.example.com", "*.example.com:443", true},
        {"*.example.com", "example.com:443", false},
        {"*.example.com", "badexample.com:443", false},
        {"*.example.com", "a.example.com.other.test:443", false},
        {"*.example.com", "*:443", false},
        {"*", "*.example.com:443", true},
        {"*", "203.0.113.9:443", true},
        {"*", "example.com:22", false},
        {"*", "localhost:80", false},
        {"*", "127.0.0.2:80", false},
        {"*", "10.0.0.1:80", false},
        {"*", "[fe80::1]:80", false},
        {"localhost:3000", "[::1]:3000", true},
        {"127.0.0.1:3000", "localhost:3000", true},
        {"localhost:3000", "127.0.0.2:3000", false},
        {"10.0.0.1", "[::ffff:a00:1]:80", true},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct host_rule have = rule_of(cases[i].have);
        const struct host_rule need = rule_of(cases[i].need);
        check(host_rule_covers(&have, &need, need.port) == cases[i].covered, "%s %s %s",
              cases[i].have, cases[i].covered ? "covers" : "does not cover", cases[i].need);
    }
}

static bool may_resolve(struct host_rule rule, const char *literal, const char *to)
{
    struct host_rules rules = {0};
    struct in6_addr address;
    list_add(&arena, &rules, rule);
    if (literal)
        list_add(&arena, &rules, rule_of(literal));
    const struct host_rule destination = rule_of("a.example.com:443");
    return address_parse(to, &address) && host_rules_allow_address(&rules, &destination, &address);
}

static void check_resolved_addresses(void)
{
    /* clang-format off */
    static const char *const classes[][16] = {
        [ADDRESS_PUBLIC] = {"203.0.113.9", "172.32.0.1", "100.128.0.1", "[2001:db8::1]",
                            "[64:ff9b::cb00:7109]"},
        [ADDRESS_PRIVATE] = {"10.1.2.3", "172.31.255.255", "192.168.0.1", "100.64.0.1",
                             "[fd12::1]", "[::ffff:10.0.0.1]", "[2002:a00:1::]"},
        [ADDRESS_LOCAL] = {"127.0.0.1", "127.9.9.9", "0.0.0.0", "169.254.7.7", "224.0.0.1", "[::1]",
                           "[::]", "[fe80::1]", "[::ffff:127.0.0.1]", "[::127.0.0.1]",
                           "[64:ff9b::7f00:1]", "[2002:a9fe:707::]"},
    };
    /* clang-format on */
    struct host_rule public_name = rule_of("a.example.com");
    public_name.public_only = true;
    for (size_t class = 0; class < COUNT(classes); class ++) {
        for (const char *const *to = classes[class]; *to; to++) {
            const bool public = class == ADDRESS_PUBLIC;
            check(may_resolve(rule_of("*"), NULL, *to) == public &&
                      may_resolve(rule_of("*.example.com"), NULL, *to) == public &&
                      may_resolve(public_name, "other.example.com", *to) == public &&
                      may_resolve(rule_of("a.example.com"), NULL, *to) ==
                          (class != ADDRESS_LOCAL) &&
                      may_resolve(rule_of("*"), *to, *to),
                  "a name that resolves to %s needs %s", *to,
                  (const char *[]){"any entry", "its exact name", "that literal"}[class]);
        }
    }
    check(!may_resolve(rule_of("*"), "127.0.0.1:80", "127.0.0.1"), "a literal opens only its port");
}

static void check_caller_proxies(void)
{
    static const struct {
        const char *no_proxy;
        const char *destination;
        bool direct;
    } cases[] = {
        {NULL, "example.com:443", false},
        {NULL, "localhost:80", true},
        {"*", "example.com:443", true},
        {"a.test, Example.com", "www.example.com:443", true},
        {".example.com", "example.com:443", true},
        {"*.example.com", "www.example.com:443", true},
        {"example.com", "badexample.com:443", false},
        {"example.com:8443", "example.com:443", false},
        {",,/,10.0.0.0/8", "10.9.9.9:80", true},
        {"10.0.0.0/8,10.0.0.0/99", "11.0.0.1:80", false},
        {"fd00::/8", "[fd12::1]:80", true},
    };
    struct outside outside = {.https_proxy = "secure", .all_proxy = "all"};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct host_rule destination = rule_of(cases[i].destination);
        outside.no_proxy = cases[i].no_proxy;
        check(!route_proxy(&outside, &destination, false) == cases[i].direct,
              "NO_PROXY=%s sends %s %s", cases[i].no_proxy ? cases[i].no_proxy : "",
              cases[i].destination, cases[i].direct ? "directly" : "through the proxy");
    }
    const struct host_rule web = rule_of("example.com:80");
    check_text(route_proxy(&outside, &web, true), "secure", "plain HTTP falls back to HTTPS_PROXY");
    outside = (struct outside){.http_proxy = "plain"};
    check_text(route_proxy(&outside, &web, true), "plain", "plain HTTP takes HTTP_PROXY");
    check_text(route_proxy(&outside, &web, false), NULL, "TLS does not take HTTP_PROXY");
}

int main(void)
{
    check_canonical_forms();
    check_bad_entries();
    check_covering();
    check_resolved_addresses();
    check_caller_proxies();
    arena_release(&arena);
    return check_finish();
}
