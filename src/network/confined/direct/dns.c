#include "network/confined/direct/dns.h"

#include "base/text.h"
#include "network/confined/direct/addresses.h"
#include "network/confined/report.h"
#include "network/confined/route.h"
#include "network/confined/tally.h"

#include <event2/dns.h>
#include <event2/dns_struct.h>
#include <event2/event.h>

enum {
    TTL_SECONDS = 3600
};

struct dns {
    const struct host_rules *rules;
    struct event_base *base;
};

/* The port is not known yet, so an entry for any port counts. */
static bool is_admitted(const struct host_rules *rules, const struct host_rule *name)
{
    list_each (rule, rules)
        if (host_rule_covers(rule, name, rule->port ? rule->port : 443))
            return true;
    return false;
}

/* Gives the reply's code. Other types than A get an empty answer, so that clients use IPv4. */
static int answer(const struct dns *dns, struct evdns_server_request *request)
{
    const struct evdns_server_question *question = request->questions[0];
    const bool wants_address =
        question->type == EVDNS_TYPE_A && question->dns_question_class == EVDNS_CLASS_INET;
    scoped(arena) struct arena arena = {0};
    struct host_rule name;
    struct in_addr address;
    if (strchr(question->name, ':') || !destination_parse(&arena, question->name, 1, &name) ||
        name.kind != HOST_NAME)
        return DNS_ERR_NOTEXIST;
    if (!is_admitted(dns->rules, &name)) {
        if (wants_address && !is_own_name(name.host))
            tally_count((struct tally_entry){TRAFFIC_DESTINATIONS, name.host, name.host, false});
        return DNS_ERR_NOTEXIST;
    }
    if (!wants_address)
        return DNS_ERR_NONE;
    if (!placeholder_of(name.host, &address)) {
        report_notice("the run has looked up %d names, which is the limit; use the proxy for more",
                      PLACEHOLDERS_MAX);
        return DNS_ERR_SERVERFAILED;
    }
    return evdns_server_request_add_a_reply(request, question->name, 1, &address, TTL_SECONDS) < 0
               ? DNS_ERR_SERVERFAILED
               : DNS_ERR_NONE;
}

static void on_query(struct evdns_server_request *request, void *owner)
{
    /* Resolvers take an empty answer for a referral, unless it is marked as authoritative. */
    evdns_server_request_set_flags(request, EVDNS_FLAGS_AA);
    if (evdns_server_request_respond(request, request->nquestions == 1 ? answer(owner, request)
                                                                       : DNS_ERR_FORMAT) < 0)
        evdns_server_request_drop(request);
}

/* libevent would write to the caller's stderr whenever a client liked. */
static void ignore_log(int severity, const char *message)
{
    (void)severity, (void)message;
}

struct dns *dns_open(int fd, const struct host_rules *rules, struct error *error)
{
    static struct dns dns;
    struct event_config *config = event_config_new();
    event_set_log_callback(ignore_log);
    /* The seccomp filter allows poll, but not epoll. */
    if (config && event_config_avoid_method(config, "epoll") == 0)
        dns = (struct dns){rules, event_base_new_with_config(config)};
    if (config)
        event_config_free(config);
    if (dns.base && evdns_add_server_port_with_base(dns.base, fd, 0, on_query, &dns))
        return &dns;
    error_set(error, REASON_LAUNCHER_ERROR, "cannot start its name server");
    return NULL;
}

void dns_serve(struct dns *dns)
{
    event_base_loop(dns->base, EVLOOP_ONCE | EVLOOP_NONBLOCK);
}
