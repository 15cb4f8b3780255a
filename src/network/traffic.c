#include "network/traffic.h"

#include "base/text.h"

enum {
    NOTICES_MAX = 20,
};

void network_notify(struct network *network, const char *message)
{
    if (network->notices > NOTICES_MAX || text_equal(message, network->last_notice))
        return;
    network->last_notice = arena_text(network->supervisor->arena, message);
    supervisor_notice(
        network->supervisor, "%s",
        network->notices++ < NOTICES_MAX
            ? message
            : "no more network messages are shown; the receipt lists the destinations");
}

static void require(struct arena *arena, struct host_rules *required, const struct host_rule *rule)
{
    list_each (known, required)
        if (known->port == rule->port &&
            host_rule_covers(known, rule, rule->port ? rule->port : 443))
            return;
    list_add(arena, required, *rule);
}

void require_service(struct arena *arena, struct delta *required, const struct service *service)
{
    struct services *services = &required->endpoints.services;
    if (!service_find(services, service->name)) {
        list_add(arena, services, *service);
        services->items[services->count - 1].allow = (struct strings){0};
    }
    list_each (rule, &service->allow)
        strings_add_once(arena, &service_find(services, service->name)->allow, *rule);
}

static void note_blocked(struct network *network, const char *destination, const char *needed)
{
    struct arena *arena = network->supervisor->arena;
    struct host_rule rule;
    struct error unused;
    if (host_rule_parse(arena, needed, &rule, &unused) < 0)
        return;
    /* `expand` would add it to the boundary, where a set-up does not look. */
    if (!network->spec.is_setup)
        require(arena, &network->required.network, &rule);
    cJSON *event = cJSON_CreateObject();
    json_add_text(event, "destination", destination);
    json_add_text(event, "allow", needed);
    events_send(network->supervisor->events, "blocked", event);
    const char *flag = network->spec.is_setup ? "--setup-allow" : "--allow";
    if (!rule.port) {
        network_notify(network, arena_printf(arena,
                                             "blocked a look-up of %s; allow it with %s %s, "
                                             "and add :PORT unless that is 80 or 443",
                                             rule.host, flag, rule.host));
        return;
    }
    const bool usual_port = (rule.port == 80 || rule.port == 443) && rule.kind != HOST_LOOPBACK;
    const char *what =
        text_equal(destination, needed)
            ? destination
            : arena_printf(arena, "%s, which resolves to %s", destination, rule.host);
    const char *entry = text_shell_word(arena, usual_port ? rule.host : needed);
    network_notify(network,
                   arena_printf(arena, "blocked %s; allow it with %s %s", what, flag, entry));
}

bool traffic_take(struct network *network, const struct report *report)
{
    const struct traffic *traffic = &report->traffic;
    if (traffic->list >= TRAFFIC_LISTS)
        return false;
    struct network_record *record = &network->traffic[traffic->list];
    if (traffic->index > record->count || traffic->index >= 2 * (DESTINATIONS_MAX + 1))
        return false;
    if (traffic->index == record->count) {
        list_add(network->supervisor->arena, record,
                 (struct destination_record){
                     .destination = arena_text(network->supervisor->arena, report->name),
                     .allowed = traffic->allowed});
        if (!traffic->allowed && traffic->list == TRAFFIC_DESTINATIONS)
            note_blocked(network, report->name, report->text);
    }
    if (traffic->rejects && network->spec.plan->boundary.on_blocked == BLOCKED_REJECT)
        findings_add(&network->supervisor->findings, REASON_CONNECTION_BLOCKED,
                     "a connection was blocked, so the work may be incomplete; add %s to "
                     "boundary.network, or set boundary.on_blocked to \"record\"",
                     report->text[0] ? report->text : "its host");
    struct destination_record *entry = &record->items[traffic->index];
    entry->connections = traffic->connections;
    entry->bytes_out = traffic->bytes_out;
    entry->bytes_in = traffic->bytes_in;
    return true;
}

struct destination_record traffic_of(const struct network *network, enum traffic_list list,
                                     const char *name, bool allowed)
{
    list_each (entry, &network->traffic[list])
        if (entry->allowed == allowed && text_equal(entry->destination, name))
            return *entry;
    return (struct destination_record){0};
}

const struct published_records *published_record(const struct network *network)
{
    struct arena *arena = network->supervisor->arena;
    struct published_records *records = arena_new(arena, struct published_records);
    list_each (ports, &network->spec.plan->authority.endpoints.publish)
        list_add(arena, records,
                 (struct published_record){
                     *ports, traffic_of(network, TRAFFIC_PUBLISHED,
                                        arena_printf(arena, "%u", ports->host_port), true)});
    return records;
}

static void add_traffic(struct destination_record *sum, const struct destination_record *more)
{
    sum->connections += more->connections;
    sum->bytes_out += more->bytes_out;
    sum->bytes_in += more->bytes_in;
}

static void add_destination(struct arena *arena, struct network_record *all,
                            const struct destination_record *more)
{
    list_each (known, all) {
        if (known->allowed == more->allowed && text_equal(known->destination, more->destination)) {
            add_traffic(known, more);
            return;
        }
    }
    list_add(arena, all, *more);
}

/* Jobs have the same services and ports, in the same order, but a set-up has none. */
static const struct service_records *sum_services(struct arena *arena,
                                                  const struct service_records *first,
                                                  const struct service_records *second)
{
    if (!first->count)
        return second;
    struct service_records *all = arena_new(arena, struct service_records);
    list_add_all(arena, all, first);
    for (size_t i = 0; i < all->count && i < second->count; i++) {
        all->items[i].requests += second->items[i].requests;
        all->items[i].blocked += second->items[i].blocked;
        all->items[i].bytes_out += second->items[i].bytes_out;
        all->items[i].bytes_in += second->items[i].bytes_in;
    }
    return all;
}

static const struct published_records *sum_published(struct arena *arena,
                                                     const struct published_records *first,
                                                     const struct published_records *second)
{
    if (!first->count)
        return second;
    struct published_records *all = arena_new(arena, struct published_records);
    list_add_all(arena, all, first);
    for (size_t i = 0; i < all->count && i < second->count; i++)
        add_traffic(&all->items[i].traffic, &second->items[i].traffic);
    return all;
}

static void add_job(struct arena *arena, struct network_record *all, struct delta *required,
                    const struct network_result *job)
{
    for (size_t i = 0; job->destinations && i < job->destinations->count; i++)
        add_destination(arena, all, &job->destinations->items[i]);
    list_each (rule, &job->required.network)
        require(arena, &required->network, rule);
    list_each (service, &job->required.endpoints.services)
        require_service(arena, required, service);
}

struct network_result network_result_sum(struct arena *arena, const struct network_result *first,
                                         const struct network_result *second)
{
    struct network_result sum = *first;
    if (!first->services || !second->services)
        return first->services ? *first : *second;
    struct network_record *all = arena_new(arena, struct network_record);
    sum.required = (struct delta){0};
    add_job(arena, all, &sum.required, first);
    add_job(arena, all, &sum.required, second);
    sum.destinations = first->destinations ? all : NULL;
    sum.services = sum_services(arena, first->services, second->services);
    sum.published = sum_published(arena, first->published, second->published);
    sum.usage = observed_usage_sum(arena, first->usage, second->usage);
    return sum;
}
