#include "net/account.h"

#include "base/system.h"
#include "base/text.h"
#include "net/lock.h"
#include "net/report.h"

#include <inttypes.h>

#define ACTIVITY_SECONDS 0.02

static struct {
    pthread_mutex_t mutex;
    pthread_cond_t settled;
    struct usage_totals totals;
    double reported_at;
    struct arena arena;
    const char *session;
} account = {.mutex = PTHREAD_MUTEX_INITIALIZER, .settled = PTHREAD_COND_INITIALIZER};

static void send_totals(void)
{
    report_send(&(struct report){.kind = REPORT_USAGE, .usage = account.totals});
    account.reported_at = clock_seconds();
}

bool account_admit_session(struct admission *admission)
{
    report_name(NAME_SESSION, admission->session);
    if (!admission->config->for_agent || !admission->endpoint->read)
        return true;
    HOLD(&account.mutex);
    if (!account.session)
        account.session = arena_text(&account.arena, admission->session);
    return text_equal(account.session, admission->session) ||
           admit_refuse(
               admission, REFUSAL_DELEGATION, REASON_DELEGATION_ATTEMPTED,
               "a second client session called the model; give each task a run of its own");
}

static bool admit_to_budget(struct admission *admission)
{
    const struct usage_totals *totals = &account.totals;
    const uint64_t used = tokens_total(&totals->tokens);
    if (used >= admission->config->budget)
        return admit_refuse(admission, REFUSAL_BUDGET, REASON_TOKEN_BUDGET,
                            "the budget of %" PRIu64 " tokens is spent (%" PRIu64
                            " used); raise limits.tokens or --tokens",
                            admission->config->budget, used);
    if ((totals->cut || totals->missing) && !admission->config->allow_incomplete_usage)
        return admit_refuse(admission, REFUSAL_BUDGET,
                            totals->cut ? REASON_USAGE_INCOMPLETE : REASON_USAGE_MISSING,
                            "a reply %s, so the token budget cannot be kept; to accept that, set "
                            "provider.allow_incomplete_usage",
                            totals->cut ? "was cut short" : "gave no usage");
    return true;
}

bool account_open(struct account_entry *entry, struct admission *admission, int client_fd)
{
    HOLD(&account.mutex);
    if (admission->config->has_budget) {
        const bool waits = account.totals.open;
        while (account.totals.open)
            pthread_cond_wait(&account.settled, &account.mutex);
        if ((waits && peer_hung_up(client_fd)) || !admit_to_budget(admission))
            return false;
    }
    *entry = (struct account_entry){.open = true, .number = account.totals.requests++};
    account.totals.open++;
    send_totals();
    return true;
}

/* A count can fall, when input turns out to be cached. Unsigned sums allow for that. */
static void count(struct account_entry *entry, const struct tokens *tokens)
{
    const struct tokens change = {
        tokens->input - entry->counted.input, tokens->cache_read - entry->counted.cache_read,
        tokens->cache_write - entry->counted.cache_write, tokens->output - entry->counted.output};
    tokens_add(&account.totals.tokens, &change);
    entry->counted = *tokens;
}

void account_update(struct account_entry *entry, const struct tokens *tokens)
{
    HOLD(&account.mutex);
    if (tokens_equal(&entry->counted, tokens) &&
        clock_seconds() < account.reported_at + ACTIVITY_SECONDS)
        return;
    count(entry, tokens);
    send_totals();
}

static void close_entry(struct account_entry *entry)
{
    entry->open = false;
    account.totals.open--;
    send_totals();
    pthread_cond_broadcast(&account.settled);
}

void account_settle(struct account_entry *entry, const struct tokens *tokens,
                    enum meter_result result)
{
    HOLD(&account.mutex);
    count(entry, tokens);
    account.totals.cut += result == METER_CUT;
    account.totals.missing += result == METER_MISSING;
    close_entry(entry);
}

void account_cancel(struct account_entry *entry)
{
    HOLD(&account.mutex);
    account.totals.requests--;
    close_entry(entry);
}

bool account_has_open_calls(void)
{
    HOLD(&account.mutex);
    return account.totals.open;
}

void account_close(void)
{
    pthread_mutex_lock(&account.mutex);
}
