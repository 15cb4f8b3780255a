#include "network/confined/proxy/destination.h"

#include "base/text.h"
#include "network/confined/report.h"

#include <netdb.h>

void passage_count(struct passage *passage, uint64_t bytes_out, uint64_t bytes_in)
{
    if (!passage->tally)
        passage->tally = tally_count(
            (struct tally_entry){.list = TRAFFIC_DESTINATIONS,
                                 .name = host_rule_text(passage->arena, &passage->destination)});
    tally_add_bytes(passage->tally, bytes_out, bytes_in);
}

/*
 * The entry to suggest. A host's exact name allows a private address, so the name is suggested
 * unless the list has it already.
 */
static struct host_rule entry_needed(const struct passage *passage)
{
    if (!passage->has_refused)
        return passage->destination;
    bool name_helps = address_classify(&passage->refused) == ADDRESS_PRIVATE;
    list_each (rule, &passage->config->rules)
        if (rule->public_only && text_equal(rule->host, passage->destination.host))
            name_helps = false;
    return name_helps
               ? passage->destination
               : host_rule_of_address(passage->arena, &passage->refused, passage->destination.port);
}

static bool block(struct passage *passage)
{
    const struct host_rule needed = entry_needed(passage);
    const char *name = host_rule_text(passage->arena, &passage->destination);
    tally_count((struct tally_entry){TRAFFIC_DESTINATIONS, name,
                                     host_rule_text(passage->arena, &needed), !passage->direct});
    passage->status = 403;
    passage->message = arena_printf(
        passage->arena, "tallybox: the boundary's network list does not allow %s\n", name);
    return false;
}

static bool may_dial(void *owner, const struct in6_addr *address)
{
    struct passage *passage = owner;
    if (host_rules_allow_address(&passage->config->rules, &passage->destination, address)) {
        passage->has_dialled = true;
        return true;
    }
    passage->refused = *address;
    passage->has_refused = true;
    return false;
}

/*
 * The caller's proxy resolves the name for itself, and may be the only one that can. What the name
 * means here is the best guess at what it means there.
 */
static bool may_ask_proxy(struct passage *passage)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    const struct host_rule local_names = {HOST_SUFFIX, "*.localhost", 1, false};
    if (host_rule_covers(&local_names, &passage->destination, 1))
        return may_dial(passage, &in6addr_loopback);

    struct addrinfo *found = NULL;
    if (passage->destination.kind != HOST_NAME ||
        getaddrinfo(passage->destination.host, NULL, &hints, &found) != 0)
        return true;
    for (const struct addrinfo *each = found; each; each = each->ai_next) {
        const struct in6_addr address = address_of_socket(each->ai_addr);
        may_dial(passage, &address);
    }
    freeaddrinfo(found);
    return !passage->has_refused;
}

bool passage_open(struct passage *passage, const struct url *url, struct upstream_options *options)
{
    const struct host_rule *destination = &passage->destination;
    if (!host_rules_allow(&passage->config->rules, destination))
        return block(passage);

    options->outside = &passage->config->outside;
    options->proxy =
        route_proxy(options->outside, destination, url ? !url->secure : destination->port == 80);
    if (options->proxy && !may_ask_proxy(passage))
        return block(passage);
    options->may_dial = options->proxy ? NULL : may_dial;
    options->owner = passage;
    passage->through_proxy = options->proxy;
    /* The server may listen on either of the loopback's addresses. */
    options->url =
        arena_printf(passage->arena, "%s://%s:%u%s", url && url->secure ? "https" : "http",
                     destination->kind == HOST_LOOPBACK ? "localhost" : destination->host,
                     destination->port, url ? url->rest : "");
    return true;
}

void passage_note_refusal(struct passage *passage, const struct in6_addr *address)
{
    if (!host_rules_allow(&passage->config->rules, &passage->destination) ||
        !may_dial(passage, address))
        block(passage);
}

void passage_fail(struct passage *passage, const struct upstream *upstream)
{
    if (passage->has_refused && !passage->has_dialled) {
        block(passage);
        return;
    }
    const char *name = host_rule_text(passage->arena, &passage->destination);
    if (passage->through_proxy || passage->reply_unseen)
        report_notice("cannot reach %s%s: %s", name,
                      passage->through_proxy ? " through your proxy" : "",
                      upstream_fault(upstream).detail);
    passage_count(passage, 0, 0);
    passage->status = 502;
    passage->message = arena_printf(passage->arena, "tallybox: cannot reach %s: %s\n", name,
                                    upstream_fault(upstream).summary);
}
