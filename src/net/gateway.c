#include "net/gateway.h"

#include "net/account.h"
#include "net/lock.h"
#include "net/provider.h"
#include "net/report.h"
#include "net/sieve.h"

#include <stdatomic.h>

enum {
    BODY_MIB_MAX = 64,
    ALL_BODIES_MIB_MAX = 256,
    MIB = 1024 * 1024,
};

struct call {
    struct admission admission;
    struct buffer body;
    size_t body_charged; /* this call's part of `bodies_size` */
    struct account_entry entry;
    struct provider_reply reply;
    struct meter meter;
    struct sieve sieve;
    size_t models_seen;
    size_t calls_seen;
};

static atomic_size_t bodies_size;

/*
 * What the client is told. The texts hold no number and nothing from the request, because Pi
 * retries any error whose text looks like a passing one. The receipt has the particulars.
 */
static const struct {
    unsigned status; /* 0 for the API's own */
    const char *text;
} answers[] = {
    [REFUSAL_NOT_FOUND] = {404, "tallybox: the gateway serves only model calls"},
    [REFUSAL_WEBSOCKET] = {426, "tallybox: the gateway has no WebSocket; use HTTP"},
    [REFUSAL_KEY] = {401, "tallybox: wrong key; send the one in this run's environment"},
    [REFUSAL_TOO_LARGE] = {413, "tallybox: the request is too large for the gateway"},
    [REFUSAL_UNREADABLE] = {400, "tallybox: send one uncompressed JSON object that names its "
                                 "model and has no duplicate keys"},
    [REFUSAL_ENDPOINT] = {0, "tallybox: the gateway forwards only model calls"},
    [REFUSAL_SERVER_TOOL] = {0, "tallybox: provider-side tools need provider.server_tools"},
    [REFUSAL_UNMETERED] = {0, "tallybox: the tokens of such a request cannot be counted"},
    [REFUSAL_IDENTITY] = {0, "tallybox: the contract does not allow this model or effort"},
    [REFUSAL_DELEGATION] = {0, "tallybox: delegation to another agent is not allowed"},
    [REFUSAL_BUDGET] = {0, "tallybox: the token budget is spent (insufficient_quota)"},
};

static void answer_error(struct exchange *exchange, enum refusal_kind kind, unsigned status,
                         const char *message, bool worth_retrying)
{
    scoped(json) cJSON *body = cJSON_CreateObject();
    scoped(buffer) struct buffer text = {0};
    api_of(exchange->config->gateway.api)->write_error(body, kind, status, message);
    json_print(&text, body, JSON_COMPACT);
    exchange_reply(exchange, status, "application/json", buffer_text(&text));
    if (!worth_retrying)
        headers_add(&exchange->arena, &exchange->reply.headers, "x-should-retry", "false");
}

static void refuse(struct exchange *exchange, const struct refusal *refusal)
{
    const struct api *api = api_of(exchange->config->gateway.api);
    const unsigned usual =
        refusal->kind == REFUSAL_BUDGET ? api->budget_status : api->refusal_status;
    const unsigned status = answers[refusal->kind].status;
    if (refusal->reason)
        report_verdict(refusal->reason, "%s", refusal->message);
    answer_error(exchange, refusal->kind, status ? status : usual, answers[refusal->kind].text,
                 false);
}

static void gateway_begin(struct exchange *exchange)
{
    struct call *call = exchange->state = arena_new(&exchange->arena, struct call);
    struct admission *admission = &call->admission;
    *admission =
        (struct admission){.arena = &exchange->arena, .config = &exchange->config->gateway};
    if (!admit_head(admission, &exchange->request) || !account_admit_session(admission))
        refuse(exchange, &admission->refusal);
}

static void drop_body(struct call *call)
{
    bodies_size -= call->body_charged;
    call->body_charged = 0;
    buffer_release(&call->body);
}

static void gateway_take(struct exchange *exchange, const char *bytes, size_t size)
{
    struct call *call = exchange->state;
    call->body_charged += size;
    const size_t all = atomic_fetch_add(&bodies_size, size) + size;
    if (call->body_charged <= (size_t)BODY_MIB_MAX * MIB &&
        all <= (size_t)ALL_BODIES_MIB_MAX * MIB) {
        buffer_append(&call->body, bytes, size);
        return;
    }
    drop_body(call);
    report_notice("the gateway refused a request: it takes %d MiB in one, and %d MiB at a time",
                  BODY_MIB_MAX, ALL_BODIES_MIB_MAX);
    refuse(exchange, &(struct refusal){.kind = REFUSAL_TOO_LARGE});
}

/* One at a time, because a parsed body is many times the size of its text. */
static bool inspect_body(struct call *call)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    HOLD(&mutex);
    return admit_body(&call->admission, &call->body);
}

static void report_request(const struct admission *admission)
{
    const struct asked *asked = &admission->asked;
    if (admission->endpoint->has_effort)
        report_name(NAME_EFFORT, asked->effort ? asked->effort : "");
    list_each (tool, &asked->tools)
        report_name(NAME_TOOL, *tool);
}

static void report_names(struct call *call)
{
    const struct meter *meter = &call->meter;
    const char *asked = call->admission.asked.model;
    while (call->calls_seen < meter->calls.count)
        report_name(NAME_CALL, meter->calls.items[call->calls_seen++]);
    while (call->models_seen < meter->models.count) {
        const char *claimed = meter->models.items[call->models_seen++];
        report_name(NAME_MODEL, claimed);
        if (call->admission.config->for_agent && asked && !model_is_served_by(asked, claimed))
            report_verdict(REASON_IDENTITY_MISMATCH,
                           "the provider answered with the model %.200s, not %.200s; give "
                           "agent.model the name that the provider uses",
                           claimed, asked);
    }
}

static void settle(struct call *call, bool intact)
{
    const enum meter_result result = meter_end(&call->meter, intact);
    if (!call->meter.models.count)
        meter_saw_model(&call->meter, call->admission.asked.model);
    report_names(call);
    account_settle(&call->entry, &call->meter.tokens, result);
}

static void answer_unreachable(struct exchange *exchange, const struct upstream *upstream)
{
    const struct upstream_fault fault = upstream_fault(upstream);
    report_notice("cannot reach the provider: %s%s", fault.detail,
                  fault.certificate ? "; to trust another authority, set SSL_CERT_FILE" : "");
    answer_error(
        exchange, REFUSAL_UNREACHABLE, 502,
        arena_printf(&exchange->arena, "tallybox: cannot reach the provider: %s", fault.summary),
        !fault.certificate);
}

static void forward(struct exchange *exchange, struct call *call)
{
    struct provider_reply *reply = &call->reply;
    const enum provider_result result =
        provider_ask(reply, exchange, &call->admission, &call->body, call->entry.number);
    if (result == PROVIDER_ANSWERED)
        exchange->reply = (struct http_reply){
            .status = reply->status, .headers = reply->headers, .size = SIZE_UNKNOWN};
    else
        answer_unreachable(exchange, reply->upstream);

    if (!call->entry.open)
        return;
    if (result == PROVIDER_UNREACHED)
        account_cancel(&call->entry);
    else if (result == PROVIDER_SILENT)
        account_settle(&call->entry, &call->meter.tokens, METER_CUT);
    else if (reply->status >= 300)
        account_settle(&call->entry, &call->meter.tokens, METER_COMPLETE);
    else
        meter_saw_model(&call->meter, headers_get(&reply->headers, "openai-model"));
}

static void gateway_answer(struct exchange *exchange)
{
    struct call *call = exchange->state;
    struct admission *admission = &call->admission;
    if (!inspect_body(call) ||
        (admission->endpoint->read && !account_open(&call->entry, admission, exchange->fd))) {
        if (admission->refusal.message)
            refuse(exchange, &admission->refusal);
        return;
    }
    report_request(admission);
    meter_start(&call->meter, admission->endpoint->read);
    forward(exchange, call);
}

/* Bytes are counted before they are passed on, so that the client never knows more than we do. */
static ssize_t read_metered(struct call *call, char *out, size_t room)
{
    const ssize_t size = provider_read(&call->reply, out, room);
    if (!call->entry.open)
        return size;
    if (size > 0)
        meter_add(&call->meter, out, (size_t)size);
    if (size <= 0 || call->meter.closed) {
        settle(call, size == 0);
    } else {
        report_names(call);
        account_update(&call->entry, &call->meter.tokens);
    }
    return size;
}

static ssize_t gateway_read(struct exchange *exchange, char *out, size_t room)
{
    struct call *call = exchange->state;
    if (!call->admission.asked.usage_unasked)
        return read_metered(call, out, room);
    while (!call->sieve.passed.size) {
        const ssize_t size = read_metered(call, out, room);
        if (size > 0)
            sieve_add(&call->sieve, out, (size_t)size);
        else if (call->sieve.line.size)
            sieve_end(&call->sieve);
        else
            return size;
    }
    return (ssize_t)sieve_take(&call->sieve, out, room);
}

static void gateway_end(struct exchange *exchange)
{
    struct call *call = exchange->state;
    char discarded[16 * 1024];
    /* The provider bills a reply whether or not the client stays for it. */
    while (call->entry.open)
        read_metered(call, discarded, sizeof discarded);
    provider_reply_release(&call->reply);
    meter_release(&call->meter);
    sieve_release(&call->sieve);
    drop_body(call);
}

const struct service gateway_service = {gateway_begin, gateway_take, gateway_answer, gateway_read,
                                        gateway_end};
