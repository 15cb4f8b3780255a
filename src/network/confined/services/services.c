#include "network/confined/services/services.h"

#include "base/text.h"
#include "network/confined/lock.h"
#include "network/confined/report.h"
#include "network/confined/services/path.h"
#include "network/confined/services/reply.h"
#include "network/confined/tally.h"

#include <nettle/memops.h>
#include <stdio.h>

struct request {
    const struct served_service *service;
    struct upstream *upstream;
    struct tally *tally;
    struct reply_filter filter;
};

static struct arena lasting;
static struct served_services services;

/* The service at the request's port, or NULL if the target lacks that service's secret prefix. */
static const struct served_service *service_of(const struct exchange *exchange)
{
    const char *target = exchange->request.target;
    struct sockaddr_in address = {0};
    socklen_t size = sizeof address;
    getsockname(exchange->fd, (struct sockaddr *)&address, &size);
    list_each (service, &services)
        if (service->port == ntohs(address.sin_port) && strlen(target) >= strlen(service->prefix) &&
            memeql_sec(target, service->prefix, strlen(service->prefix)))
            return service;
    return NULL;
}

/* Reports each distinct refusal once, up to a bound. */
static void report_refusal(const struct served_service *service, const char *needed)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static struct strings seen[SERVICES_MAX];
    struct strings *own = &seen[service - services.items];
    struct report report = {.kind = REPORT_REFUSAL};
    snprintf(report.name, sizeof report.name, "%s", service->name);
    snprintf(report.text, sizeof report.text, "%s",
             strlen(needed) < sizeof report.text ? needed : "");
    HOLD(&mutex);
    if (own->count == REFUSALS_MAX || strings_contain(own, report.text))
        return;
    list_add(&lasting, own, arena_text(&lasting, report.text));
    report_send(&report);
}

static struct headers request_headers(struct exchange *exchange,
                                      const struct served_service *service)
{
    /* Other credentials, and headers that change the method or path, or get a key in pieces. */
    /* clang-format off */
    const char *const dropped[] = {
        "authorization", "cookie",
        "x-http-method-override", "x-http-method", "x-method-override",
        "forwarded", "x-forwarded-host", "x-forwarded-prefix", "x-original-url", "x-rewrite-url",
        "accept-encoding", "range", "if-range", service->credential.name, NULL};
    /* clang-format on */
    struct headers headers = headers_onward(&exchange->arena, &exchange->request.headers, dropped);
    if (service->credential.name)
        list_add(&exchange->arena, &headers, service->credential);
    return headers;
}

static void answer_failure(struct exchange *exchange)
{
    const struct request *request = exchange->state;
    const struct upstream_fault fault = upstream_fault(request->upstream);
    /* A client that gave up, as MCP's do to cancel, says nothing of the service. */
    if (!peer_hung_up(exchange->fd))
        report_notice("cannot reach the service %s: %s%s", request->service->name, fault.detail,
                      fault.certificate ? "; to trust another authority, set SSL_CERT_FILE" : "");
    exchange_reply(exchange, 502, "text/plain",
                   arena_printf(&exchange->arena, "tallybox: cannot reach the service %s: %s\n",
                                request->service->name, fault.summary));
}

static void forward(struct exchange *exchange, struct request *request, const char *target)
{
    const struct served_service *service = request->service;
    const struct outside *outside = &exchange->config->outside;
    const struct upstream_options options = {
        .outside = outside,
        .url = arena_printf(&exchange->arena, "%s%s", service->origin, target),
        .proxy = route_proxy(outside, &service->url.destination, !service->url.secure),
        .method = exchange->request.method,
        .headers = request_headers(exchange, service),
        .has_body = http_request_has_body(&exchange->request),
        .body_size = exchange->request.body_size,
        .decodes = true,
        .client_fd = exchange->fd};
    request->tally =
        tally_count((struct tally_entry){.list = TRAFFIC_SERVICES, .name = service->name});
    request->upstream = upstream_open(&options);
    if (!upstream_await_connection(request->upstream))
        answer_failure(exchange);
}

static void service_begin(struct exchange *exchange)
{
    struct arena *arena = &exchange->arena;
    struct request *request = exchange->state = arena_new(arena, struct request);
    const struct served_service *service = request->service = service_of(exchange);
    if (!service) {
        exchange_reply(exchange, 404, "text/plain",
                       "tallybox: use the whole URL that is in the service's variable\n");
        return;
    }
    const char *target = exchange->request.target + strlen(service->prefix);
    const char *needed;
    if (request_is_allowed(arena, service, exchange->request.method, target, &needed)) {
        forward(exchange, request, target);
        return;
    }
    tally_count(
        (struct tally_entry){.list = TRAFFIC_SERVICES, .name = service->name, .needed = ""});
    report_refusal(service, needed);
    exchange_reply(
        exchange, 403, "text/plain",
        arena_printf(arena,
                     "tallybox: the boundary does not allow this request to the service %s\n",
                     service->name));
}

static void service_take(struct exchange *exchange, const char *bytes, size_t size)
{
    const struct request *request = exchange->state;
    upstream_write(request->upstream, bytes, size);
    tally_add_bytes(request->tally, size, 0);
}

static void service_answer(struct exchange *exchange)
{
    struct request *request = exchange->state;
    const struct upstream_head *head = upstream_await_head(request->upstream);
    if (head)
        exchange->reply =
            reply_filter_start(&request->filter, &exchange->arena, request->service, head);
    else
        answer_failure(exchange);
}

static ssize_t service_read(struct exchange *exchange, char *out, size_t room)
{
    struct request *request = exchange->state;
    for (;;) {
        const size_t ready = reply_filter_take(&request->filter, out, room);
        if (ready || request->filter.ended)
            return (ssize_t)ready;
        const ssize_t size = upstream_read(request->upstream, out, room);
        if (size < 0)
            return -1;
        tally_add_bytes(request->tally, 0, (uint64_t)size);
        reply_filter_add(&request->filter, out, (size_t)size);
    }
}

static void service_end(struct exchange *exchange)
{
    struct request *request = exchange->state;
    upstream_release(&request->upstream);
    reply_filter_release(&request->filter);
}

struct inbound *services_start(const struct config *config, struct error *error)
{
    static const struct handler handler = {service_begin, service_take, service_answer,
                                           service_read, service_end};
    if (served_services_read(&lasting, json_get(config->json, "services"), &services, error) < 0)
        return NULL;
    return inbound_start(config, &handler, error);
}
