#include "network/confined/inbound.h"

#include "network/confined/upstream.h"

#include <microhttpd.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdatomic.h>
#include <string.h>

enum {
    BLOCK_BYTES = 64 * 1024,
    KEEP_ALIVE_SECONDS = 300,
    /* The client's timeout keeps running while the upstream is awaited, so it must be longer. */
    EXCHANGE_SECONDS = 2 * SILENCE_SECONDS,
};

struct inbound {
    const struct config *config;
    const struct handler *handler;
    struct MHD_Daemon *daemon;
    atomic_int connections;
};

struct served {
    struct exchange exchange;
    const struct handler *handler;
    uintptr_t target_end; /* in the library's buffer */
    bool begun;
};

void exchange_reply(struct exchange *exchange, unsigned status, const char *type, const char *text)
{
    exchange->reply =
        (struct http_reply){.status = status, .text = arena_text(&exchange->arena, text)};
    headers_add(&exchange->arena, &exchange->reply.headers, "Content-Type", type);
}

bool peer_hung_up(int fd)
{
    struct pollfd polled = {.fd = fd, .events = POLLRDHUP};
    return poll(&polled, 1, 0) > 0;
}

/* This is the one callback that sees the target before it is unescaped. */
static void *on_target(void *owner, const char *target, struct MHD_Connection *connection)
{
    const struct inbound *inbound = owner;
    struct served *served = must_realloc(NULL, sizeof *served);
    *served = (struct served){.exchange.config = inbound->config, .handler = inbound->handler};
    served->exchange.fd =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    served->target_end = target ? (uintptr_t)(target + strlen(target)) : 0;
    served->exchange.request.target = arena_text(&served->exchange.arena, target ? target : "");
    return served;
}

static enum MHD_Result on_header(void *owner, enum MHD_ValueKind kind, const char *name,
                                 const char *value)
{
    (void)kind;
    struct exchange *exchange = owner;
    headers_add(&exchange->arena, &exchange->request.headers, name, value ? value : "");
    return MHD_YES;
}

/* Old versions of the library end a target at a NUL. It shows as a gap before the HTTP version. */
static bool is_target_cut(const struct served *served, const char *version)
{
    const uintptr_t gap = (uintptr_t)version - served->target_end;
    return gap > 1 && gap < HEAD_BYTES_MAX;
}

/* False for a head that another parser might read differently. */
static bool read_head(struct exchange *exchange, struct MHD_Connection *connection,
                      const char *method)
{
    struct http_request *request = &exchange->request;
    request->method = arena_text(&exchange->arena, method);
    MHD_get_connection_values(connection, MHD_HEADER_KIND, on_header, exchange);
    list_each (header, &request->headers)
        if (!header_valid(header))
            return false;
    for (const char *at = request->target; *at; at++)
        if ((unsigned char)*at <= ' ' || *at == '\x7f')
            return false;

    const char *coding = headers_get(&request->headers, "transfer-encoding");
    const char *length = headers_get(&request->headers, "content-length");
    request->body_size = coding ? SIZE_UNKNOWN : length ? strtoull(length, NULL, 10) : 0;
    return header_valid(&(struct header){method, ""}) &&
           (!coding || (!length && strcasecmp(coding, "chunked") == 0));
}

static ssize_t on_read(void *owner, uint64_t position, char *out, size_t room)
{
    (void)position;
    struct served *served = owner;
    const ssize_t size = served->handler->read(&served->exchange, out, room);
    if (size == 0 && served->exchange.reply.size == SIZE_UNKNOWN)
        return MHD_CONTENT_READER_END_OF_STREAM;
    return size > 0 ? size : MHD_CONTENT_READER_END_WITH_ERROR;
}

static enum MHD_Result send_reply(struct served *served, struct MHD_Connection *connection)
{
    const struct http_reply *reply = &served->exchange.reply;
    struct MHD_Response *response =
        reply->text
            ? MHD_create_response_from_buffer(strlen(reply->text), (void *)reply->text,
                                              MHD_RESPMEM_MUST_COPY)
            : MHD_create_response_from_callback(reply->size, BLOCK_BYTES, on_read, served, NULL);
    if (!response)
        return MHD_NO;
    list_each (header, &reply->headers)
        MHD_add_response_header(response, header->name, header->value);
    const enum MHD_Result result = MHD_queue_response(connection, reply->status, response);
    MHD_destroy_response(response);
    return result;
}

/* Called for the head, for each piece of the body, and once more at its end. */
static enum MHD_Result on_request(void *owner, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *bytes,
                                  size_t *size, void **context)
{
    (void)owner, (void)path;
    struct served *served = *context;
    struct exchange *exchange = &served->exchange;
    if (!served->begun) {
        if (is_target_cut(served, version) || !read_head(exchange, connection, method)) {
            exchange_reply(exchange, MHD_HTTP_BAD_REQUEST, "text/plain",
                           "tallybox: the request is not valid HTTP\n");
            return send_reply(served, connection);
        }
        MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, EXCHANGE_SECONDS);
        served->begun = true;
        served->handler->begin(exchange);
        return MHD_YES;
    }
    if (*size) {
        if (!exchange->reply.status)
            served->handler->take(exchange, bytes, *size);
        *size = 0;
        return MHD_YES;
    }
    if (!exchange->reply.status)
        served->handler->answer(exchange);
    return exchange->reply.status ? send_reply(served, connection) : MHD_NO;
}

static void on_completed(void *owner, struct MHD_Connection *connection, void **context,
                         enum MHD_RequestTerminationCode code)
{
    (void)owner, (void)code;
    struct served *served = *context;
    if (!served)
        return;
    if (served->begun)
        served->handler->end(&served->exchange);
    arena_release(&served->exchange.arena);
    free(served);
    *context = NULL;
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, KEEP_ALIVE_SECONDS);
}

static void on_connection(void *owner, struct MHD_Connection *connection, void **context,
                          enum MHD_ConnectionNotificationCode code)
{
    (void)connection, (void)context;
    struct inbound *inbound = owner;
    if (code == MHD_CONNECTION_NOTIFY_CLOSED)
        inbound->connections--;
}

struct inbound *inbound_start(const struct config *config, const struct handler *handler,
                              struct error *error)
{
    struct inbound *inbound = must_realloc(NULL, sizeof *inbound);
    *inbound = (struct inbound){.config = config, .handler = handler};
    /* clang-format off */
    inbound->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
            MHD_USE_NO_LISTEN_SOCKET,
        0, NULL, NULL, on_request, NULL,
        MHD_OPTION_URI_LOG_CALLBACK, on_target, inbound,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, inbound,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)(2 * CONNECTIONS_MAX),
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)HEAD_SECONDS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)HEAD_BYTES_MAX,
        MHD_OPTION_THREAD_STACK_SIZE, (size_t)THREAD_STACK_BYTES,
        MHD_OPTION_END);
    /* clang-format on */
    if (inbound->daemon)
        return inbound;
    error_set_errno(error, REASON_LAUNCHER_ERROR, "cannot start its HTTP server");
    free(inbound);
    return NULL;
}

/* Connections are counted here, since the library's count lags while one waits for its thread. */
void inbound_add(struct inbound *inbound, int fd)
{
    const struct sockaddr_in peer = {.sin_family = AF_INET};
    if (++inbound->connections > CONNECTIONS_MAX)
        close(fd);
    else if (MHD_add_connection(inbound->daemon, fd, (const struct sockaddr *)&peer, sizeof peer))
        return;
    inbound->connections--;
}

int inbound_connections(const struct inbound *inbound)
{
    return inbound ? inbound->connections : 0;
}
