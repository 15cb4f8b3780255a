#include "network/confined/gateway/account.h"

#include "base/system.h"
#include "base/text.h"
#include "network/confined/lock.h"
#include "network/confined/report.h"

#include <inttypes.h>
#include <stdio.h>

#define ACTIVITY_SECONDS 0.02

static struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    struct usage_totals settled; /* of finished calls, but `requests` counts open ones too */
    struct account_entry *open;
    struct LIST(struct bill_line) by_model;
    double reported_at;
    struct arena arena;
    const char *session;
} account = {.mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static void add_counted(struct usage_totals *totals, const struct bill *bill)
{
    for (size_t i = 0; i < COUNT(bill->lines); i++)
        counted_usage_add(&totals->counted, &bill->lines[i].usage);
}

static void add_uncounted(struct usage_totals *totals, const struct bill *bill)
{
    totals->uncounted += bill->uncounted.tokens;
    totals->uncounted_dollars += bill->uncounted.dollars;
    totals->unbounded += bill->unbounded;
}

static struct usage_totals totals_now(void)
{
    struct usage_totals totals = account.settled;
    for (const struct account_entry *entry = account.open; entry; entry = entry->next) {
        add_counted(&totals, &entry->bill);
        add_uncounted(&totals, &entry->bill);
        totals.open++;
    }
    return totals;
}

static void announce_change(void)
{
    report_send(&(struct report){.kind = REPORT_USAGE, .usage = totals_now()});
    account.reported_at = clock_seconds();
}

bool account_admit_session(struct admission *admission)
{
    const struct gateway_config *config = admission->config;
    report_name(NAME_SESSION, admission->session);
    if (!config->for_agent || config->allow_delegation || config->allow_sessions ||
        !admission->endpoint->read)
        return true;
    HOLD(&account.mutex);
    if (!account.session)
        account.session = arena_text(&account.arena, admission->session);
    return text_equal(account.session, admission->session) ||
           admit_refuse(
               admission, REFUSAL_DELEGATION, REASON_DELEGATION_ATTEMPTED,
               "a second client session called the model; give each task a run of its own");
}

/* What the calls that are over can have cost, those of earlier rounds too. */
static struct amount charged(const struct gateway_config *config)
{
    const struct usage_totals *settled = &account.settled;
    return (struct amount){config->spent_tokens + tokens_total(&settled->counted.tokens) +
                               settled->uncounted,
                           dollars_rounded(config->spent_dollars + settled->counted.cost_usd +
                                           settled->uncounted_dollars)};
}

static void add_most(struct amount *sum, const struct bill *bill)
{
    for (size_t i = 0; i < COUNT(bill->lines); i++) {
        sum->tokens += tokens_total(&bill->lines[i].usage.tokens);
        sum->dollars += bill->lines[i].usage.cost_usd;
    }
    sum->tokens += bill->uncounted.tokens;
    sum->dollars += bill->uncounted.dollars;
}

static bool fits_beside_open_calls(const struct gateway_config *config, const struct bill *bill)
{
    struct amount most = charged(config);
    bool unbounded = bill->unbounded;
    add_most(&most, bill);
    for (const struct account_entry *entry = account.open; entry; entry = entry->next) {
        add_most(&most, &entry->bill);
        unbounded |= entry->bill.unbounded;
    }
    return !unbounded && (!config->has_budget || most.tokens <= config->budget) &&
           (!config->has_cost_budget || most.dollars <= config->cost_budget);
}

static bool admit_to_budgets(struct admission *admission)
{
    const struct gateway_config *config = admission->config;
    const struct usage_totals *settled = &account.settled;
    const struct amount used = charged(config);
    const char *how = settled->uncounted ? "used, or uncounted" : "used";
    if ((settled->cut || settled->missing) && !config->allow_incomplete_usage)
        return admit_refuse(admission, REFUSAL_BUDGET,
                            settled->cut ? REASON_USAGE_INCOMPLETE : REASON_USAGE_MISSING,
                            "a reply %s, so the budget cannot be kept; to accept that, set "
                            "provider.allow_incomplete_usage",
                            settled->cut ? "was cut short" : "gave no usage");
    if (config->has_budget && used.tokens >= config->budget)
        return admit_refuse(admission, REFUSAL_BUDGET, REASON_TOKEN_BUDGET,
                            "the budget of %" PRIu64 " tokens is spent (%" PRIu64
                            " %s); raise limits.tokens or --tokens",
                            config->budget, used.tokens, how);
    if (config->has_cost_budget && used.dollars >= config->cost_budget)
        return admit_refuse(
            admission, REFUSAL_BUDGET, REASON_COST_BUDGET,
            "the budget of $%.9g is spent ($%.9g %s); raise limits.cost_usd or --cost-usd",
            config->cost_budget, used.dollars, how);
    list_each (line, &account.by_model)
        if (config->has_cost_budget && line->usage.unpriced)
            return admit_refuse(admission, REFUSAL_UNPRICED, REASON_MODEL_UNPRICED,
                                PRICE_UNKNOWN_FORMAT, line->model);
    return true;
}

bool account_open(struct account_entry *entry, struct admission *admission, int client_fd)
{
    const struct gateway_config *config = admission->config;
    HOLD(&account.mutex);
    if (config->has_budget || config->has_cost_budget) {
        bool waited = false;
        for (; account.open && !fits_beside_open_calls(config, &entry->bill); waited = true)
            pthread_cond_wait(&account.changed, &account.mutex);
        if ((waited && peer_hung_up(client_fd)) || !admit_to_budgets(admission))
            return false;
    }
    entry->open = true;
    entry->number = account.settled.requests++;
    entry->next = account.open;
    account.open = entry;
    announce_change();
    return true;
}

void account_update(struct account_entry *entry, const struct bill *bill)
{
    HOLD(&account.mutex);
    if (bill) {
        entry->bill = *bill;
        pthread_cond_broadcast(&account.changed);
    }
    if (bill || clock_seconds() >= account.reported_at + ACTIVITY_SECONDS)
        announce_change();
}

static struct bill_line *line_of(const char *model)
{
    list_each (line, &account.by_model)
        if (text_equal(line->model, model))
            return line;
    return NULL;
}

static void add_to_model(const char *model, const struct counted_usage *usage)
{
    if (!line_of(model) &&
        (strlen(model) >= REPORT_NAME_SIZE || account.by_model.count >= MODELS_MAX))
        model = MODEL_OTHERS;
    if (!line_of(model))
        list_add(&account.arena, &account.by_model,
                 (struct bill_line){.model = arena_text(&account.arena, model)});
    counted_usage_add(&line_of(model)->usage, usage);
}

static void add_by_model(const struct bill *bill)
{
    scoped(arena) struct arena arena = {0};
    for (const struct bill_line *line = bill->lines; line < bill->lines + COUNT(bill->lines);
         line++)
        if (line->usage.replies)
            add_to_model(arena_printf(&arena, "%s%s", line->model, line->premium.suffix),
                         &line->usage);
}

static void close_entry(struct account_entry *entry)
{
    struct account_entry **link = &account.open;
    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;
    entry->open = false;
    announce_change();
    pthread_cond_broadcast(&account.changed);
}

void account_settle(struct account_entry *entry, const struct bill *bill, enum meter_result result,
                    bool unread)
{
    struct usage_totals *settled = &account.settled;
    HOLD(&account.mutex);
    const uint64_t before = tokens_total(&settled->counted.tokens);
    add_counted(settled, bill);
    add_by_model(bill);
    if (unread)
        settled->unread += tokens_total(&settled->counted.tokens) - before;
    if (result == METER_CUT || result == METER_MISSING)
        add_uncounted(settled, bill);
    settled->cut += result == METER_CUT;
    settled->missing += result == METER_MISSING;
    close_entry(entry);
}

void account_cancel(struct account_entry *entry)
{
    HOLD(&account.mutex);
    account.settled.requests--;
    close_entry(entry);
}

bool account_has_open_calls(void)
{
    HOLD(&account.mutex);
    return account.open;
}

void account_close(void)
{
    pthread_mutex_lock(&account.mutex);
    for (const struct account_entry *entry = account.open; entry; entry = entry->next)
        add_by_model(&entry->bill);
    list_each (line, &account.by_model) {
        struct report report = {.kind = REPORT_MODEL, .counted = line->usage};
        snprintf(report.name, sizeof report.name, "%s", line->model);
        report_send(&report);
    }
}
