#include "network/confined/proxy/proxy.h"

#include "base/text.h"
#include "network/confined/proxy/destination.h"

struct proxied {
    struct passage passage;
    struct upstream *upstream;
};

static void answer_failure(struct exchange *exchange)
{
    struct proxied *proxied = exchange->state;
    passage_fail(&proxied->passage, proxied->upstream);
    exchange_reply(exchange, proxied->passage.status, "text/plain", proxied->passage.message);
}

static void proxy_begin(struct exchange *exchange)
{
    struct arena *arena = &exchange->arena;
    const struct http_request *request = &exchange->request;
    struct proxied *proxied = exchange->state = arena_new(arena, struct proxied);
    struct url url;
    if (text_equal(request->method, "CONNECT") || !url_parse(arena, request->target, &url)) {
        exchange_reply(exchange, 400, "text/plain",
                       "tallybox: this is a proxy; ask for a whole URL with a valid host name, or "
                       "start a connection with CONNECT\n");
        return;
    }

    struct upstream_options options = {.method = request->method,
                                       .headers = headers_onward(arena, &request->headers, NULL),
                                       .has_body = http_request_has_body(request),
                                       .body_size = request->body_size,
                                       .client_fd = exchange->fd};
    /* The client's own Host could name another site at the same address. */
    headers_add(arena, &options.headers, "Host", url.authority);
    struct passage *passage = &proxied->passage;
    *passage = (struct passage){arena, exchange->config, .destination = url.destination};
    if (!passage_open(passage, &url, &options)) {
        exchange_reply(exchange, passage->status, "text/plain", passage->message);
        return;
    }
    proxied->upstream = upstream_open(&options);
    if (upstream_await_connection(proxied->upstream))
        passage_count(passage, 0, 0);
    else
        answer_failure(exchange);
}

static void proxy_take(struct exchange *exchange, const char *bytes, size_t size)
{
    struct proxied *proxied = exchange->state;
    upstream_write(proxied->upstream, bytes, size);
    passage_count(&proxied->passage, size, 0);
}

static void proxy_answer(struct exchange *exchange)
{
    struct proxied *proxied = exchange->state;
    const struct upstream_head *head = upstream_await_head(proxied->upstream);
    passage_count(&proxied->passage, upstream_head_bytes_sent(proxied->upstream),
                  head ? head->wire_bytes : 0);
    if (!head) {
        answer_failure(exchange);
        return;
    }
    exchange->reply =
        (struct http_reply){.status = head->status,
                            .headers = headers_onward(&exchange->arena, &head->headers, NULL),
                            .size = head->body_size};
}

static ssize_t proxy_read(struct exchange *exchange, char *out, size_t room)
{
    struct proxied *proxied = exchange->state;
    const ssize_t size = upstream_read(proxied->upstream, out, room);
    if (size > 0)
        passage_count(&proxied->passage, 0, (uint64_t)size);
    return size;
}

static void proxy_end(struct exchange *exchange)
{
    struct proxied *proxied = exchange->state;
    upstream_release(&proxied->upstream);
}

const struct handler proxy_handler = {proxy_begin, proxy_take, proxy_answer, proxy_read, proxy_end};
