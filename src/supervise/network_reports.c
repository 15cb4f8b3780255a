/* What tallybox-net reports. It reads hostile bytes, so nothing that it says is taken on trust. */
#include "supervise/network_state.h"

#include "base/system.h"
#include "base/text.h"

/* How long a child has to stop by itself once its budget is spent, and so to report its usage. */
#define BUDGET_EXIT_SECONDS 2.0

enum {
    NOTICES_MAX = 20,
};

static void notify(struct network *network, const char *message)
{
    if (network->notices > NOTICES_MAX || text_equal(message, network->last_notice))
        return;
    network->last_notice = arena_text(network->run->arena, message);
    run_notice(network->run, "%s",
               network->notices++ < NOTICES_MAX
                   ? message
                   : "no more network messages are shown; the receipt lists the destinations");
}

static void require(struct run *run, const struct host_rule *rule)
{
    struct host_rules *required = &run->receipt->required.network;
    if (!host_rules_allow(required, rule))
        list_add(run->arena, required, *rule);
}

static void note_blocked(struct network *network, const char *destination, const char *needed)
{
    struct run *run = network->run;
    struct host_rule rule;
    struct error unused;
    if (host_rule_parse(run->arena, needed, &rule, &unused) < 0)
        return;
    require(run, &rule);

    const bool usual_port = (rule.port == 80 || rule.port == 443) && rule.kind != HOST_LOOPBACK;
    const char *what =
        text_equal(destination, needed)
            ? destination
            : arena_printf(run->arena, "%s, which resolves to %s", destination, rule.host);
    scoped(buffer) struct buffer entry = {0};
    text_append_shell_word(&entry, usual_port ? rule.host : needed);
    notify(network,
           arena_printf(run->arena, "blocked %s; allow it with --allow %s", what, entry.data));
    if (run->plan->boundary.on_blocked == BLOCKED_REJECT)
        run_judge(run, REASON_CONNECTION_BLOCKED,
                  "a connection was blocked, so the work may be incomplete; add %s to "
                  "boundary.network, or set boundary.on_blocked to \"record\"",
                  needed);
}

static bool take_destination(struct network *network, const struct report *report)
{
    const struct traffic *traffic = &report->traffic;
    struct network_record *record = &network->destinations;
    if (traffic->index > record->count || traffic->index >= 2 * (DESTINATIONS_MAX + 1))
        return false;
    if (traffic->index == record->count) {
        list_add(network->run->arena, record,
                 (struct destination_record){.destination =
                                                 arena_text(network->run->arena, report->name),
                                             .allowed = traffic->allowed});
        if (!traffic->allowed)
            note_blocked(network, report->name, report->text);
    }
    struct destination_record *entry = &record->items[traffic->index];
    entry->connections = traffic->connections;
    entry->bytes_out = traffic->bytes_out;
    entry->bytes_in = traffic->bytes_in;
    return true;
}

static bool take_usage(struct network *network, const struct report *report)
{
    const struct usage_totals *totals = &report->usage;
    network->totals = *totals;
    network->view.usage.tokens = totals->tokens;
    network->view.usage.requests = totals->requests;
    network->view.usage.complete = !totals->open && !totals->cut && !totals->missing;
    network->run->last_activity = clock_seconds();
    return true;
}

static bool take_name(struct network *network, const struct report *report)
{
    struct gateway_view *view = &network->view;
    struct strings *const lists[NAME_KINDS] = {[NAME_MODEL] = &view->usage.models,
                                               [NAME_EFFORT] = &view->efforts,
                                               [NAME_SESSION] = &view->sessions,
                                               [NAME_TOOL] = &view->tools,
                                               [NAME_CALL] = &view->calls};
    if ((unsigned)report->name_kind >= NAME_KINDS || lists[report->name_kind]->count == NAMES_MAX)
        return false;
    list_add(network->run->arena, lists[report->name_kind],
             arena_text(network->run->arena, report->name));
    return true;
}

static bool take_verdict(struct network *network, const struct report *report)
{
    switch (report->reason) {
    case REASON_TOKEN_BUDGET:
        if (network->run->receipt->verdict.reason != REASON_TOKEN_BUDGET && network->end_at == 0)
            network->end_at = clock_seconds() + BUDGET_EXIT_SECONDS;
        /* fall through */
    case REASON_LAUNCHER_ERROR:
        run_judge(network->run, report->reason, "%s", report->text);
        return true;
    case REASON_CONNECTION_BLOCKED:
    case REASON_DELEGATION_ATTEMPTED:
    case REASON_IDENTITY_MISMATCH:
    case REASON_IDENTITY_MISSING:
    case REASON_USAGE_INCOMPLETE:
    case REASON_USAGE_MISSING:
        run_overrule(network->run, report->reason, "%s", report->text);
        return true;
    default:
        return false;
    }
}

bool network_take_report(struct network *network, struct report *report)
{
    report->name[sizeof report->name - 1] = '\0';
    report->text[sizeof report->text - 1] = '\0';
    switch (report->kind) {
    case REPORT_DESTINATION:
        return take_destination(network, report);
    case REPORT_USAGE:
        return take_usage(network, report);
    case REPORT_NAME:
        return take_name(network, report);
    case REPORT_VERDICT:
        return take_verdict(network, report);
    case REPORT_NOTICE:
        notify(network, report->text);
        return true;
    default:
        return false;
    }
}
