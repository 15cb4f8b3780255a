/* HTTP from the sandbox, through libmicrohttpd. Each connection has a thread, so handlers block. */
#pragma once

#include "base/error.h"
#include "network/confined/config.h"
#include "network/confined/headers.h"

#include <sys/types.h>

#define SIZE_UNKNOWN UINT64_MAX

enum {
    CONNECTIONS_MAX = 1024,
    HEAD_BYTES_MAX = 64 * 1024,
    HEAD_SECONDS = 30, /* how long a connection may be silent before its first request */
    THREAD_STACK_BYTES = 512 * 1024,
};

struct http_request {
    const char *method;
    const char *target; /* as sent, with its query */
    struct headers headers;
    uint64_t body_size;
};

struct http_reply {
    unsigned status; /* 0 until there is an answer */
    struct headers headers;
    const char *text; /* the whole body, or NULL for one that the handler's `read` gives */
    uint64_t size;    /* of a body that `read` gives */
};

struct exchange {
    struct arena arena;
    const struct config *config;
    int fd; /* only for peer_hung_up */
    struct http_request request;
    struct http_reply reply;
    void *state; /* the handler's */
};

/* Once `begin` or `take` has set a reply, the rest of the body is discarded. */
struct handler {
    void (*begin)(struct exchange *exchange);
    void (*take)(struct exchange *exchange, const char *bytes, size_t size);
    void (*answer)(struct exchange *exchange);
    /* Blocks for at least a byte. 0 at the end; -1 cuts the connection. */
    ssize_t (*read)(struct exchange *exchange, char *out, size_t room);
    /* Follows every `begin`, also when the client has gone. */
    void (*end)(struct exchange *exchange);
};

struct inbound *inbound_start(const struct config *config, const struct handler *handler,
                              struct error *error);
/* Takes over a connection. Past CONNECTIONS_MAX it is closed. */
void inbound_add(struct inbound *inbound, int fd);
/* How many connections are open. Takes NULL. */
int inbound_connections(const struct inbound *inbound);

/* An empty body counts too, if the client announced it. */
static inline bool http_request_has_body(const struct http_request *request)
{
    return request->body_size || headers_get(&request->headers, "content-length");
}

void exchange_reply(struct exchange *exchange, unsigned status, const char *type, const char *text);
/* Whether the other end has closed, if only for sending. */
bool peer_hung_up(int fd);
