/*
 * libmicrohttpd cannot hand a CONNECT's socket over, and would keep the bytes that follow its head.
 * So that head is taken off the socket here. Only its host and port are used.
 */
#include "network/confined/proxy/tunnel.h"

#include "base/system.h"
#include "base/text.h"
#include "network/confined/direct/addresses.h"

#include <poll.h>

#define CONNECT_METHOD "CONNECT "

struct upstream *tunnel_dial(struct passage *passage, int client_fd, struct relay_ends *ends)
{
    struct upstream_options options = {.client_fd = client_fd};
    if (!passage_open(passage, NULL, &options))
        return NULL;
    ends->upstream = upstream_open(&options);
    ends->outside_fd = upstream_await_tunnel(ends->upstream);
    if (ends->outside_fd >= 0) {
        passage_count(passage, 0, 0);
    } else {
        passage_fail(passage, ends->upstream);
        upstream_release(&ends->upstream);
    }
    return ends->upstream;
}

/* False if there is no way through, as `passage` explains. */
static bool serve(const struct tunnel_client *client, struct passage *passage, const char *greeting)
{
    struct relay_ends ends = {.inside_fd = client->fd, .finishing_fd = client->finishing_fd};
    scoped(upstream) struct upstream *upstream = tunnel_dial(passage, client->fd, &ends);
    if (!upstream)
        return false;
    send(client->fd, greeting, strlen(greeting), MSG_NOSIGNAL);
    relay_bytes(&ends, passage->tally);
    return true;
}

void tunnel_serve_forward(const struct tunnel_client *client, const struct served_socket *socket)
{
    scoped(arena) struct arena arena = {0};
    const struct config *config = client->config;
    struct passage passage = {
        &arena, config, destination_at(&arena, &config->rules, &socket->address, socket->port),
        .direct = true};
    if (!serve(client, &passage, ""))
        reset_on_close(client->fd);
}

/* Waits for `least` bytes, and shows what is there without taking it. */
static size_t peek(int fd, char *out, size_t room, int least, double deadline)
{
    const int one = 1;
    struct pollfd polled = {.fd = fd, .events = POLLIN};
    const double left = deadline - clock_seconds();
    setsockopt(fd, SOL_SOCKET, SO_RCVLOWAT, &least, sizeof least);
    const int ready = left > 0 ? poll(&polled, 1, (int)(left * 1000)) : 0;
    setsockopt(fd, SOL_SOCKET, SO_RCVLOWAT, &one, sizeof one);
    const ssize_t size = ready > 0 ? recv(fd, out, room, MSG_PEEK) : 0;
    return size > 0 ? (size_t)size : 0;
}

static bool ends_head(const struct buffer *head)
{
    const char *end = buffer_text(head) + head->size;
    return head->size >= 3 &&
           (memcmp(end - 3, "\n\r\n", 3) == 0 || memcmp(end - 2, "\n\n", 2) == 0);
}

/* Takes the bytes up to the first empty line, and none after it. */
static bool take_head(int fd, struct buffer *head, double deadline)
{
    while (!ends_head(head)) {
        char piece[4096];
        const size_t shown = peek(fd, piece, sizeof piece, 1, deadline);
        size_t used = 0;
        while (used < shown && !ends_head(head))
            buffer_append(head, &piece[used++], 1);
        if (!used || recv(fd, piece, used, 0) < 0 || head->size > HEAD_BYTES_MAX)
            return false;
    }
    return true;
}

bool tunnel_parse_target(struct arena *arena, const char *head, size_t size,
                         struct host_rule *destination)
{
    char *rest = arena_bytes(arena, head, size);
    if (!text_starts(rest, CONNECT_METHOD))
        return false;
    rest += strlen(CONNECT_METHOD);
    const char *authority = strsep(&rest, " ");
    return rest && text_starts(rest, "HTTP/1.") &&
           destination_parse(arena, authority, 0, destination);
}

static void refuse(int fd, unsigned status, const char *message)
{
    scoped(buffer) struct buffer reply = {0};
    buffer_printf(&reply,
                  "HTTP/1.1 %u %s\r\nContent-Type: text/plain\r\nContent-Length: %zu\r\n"
                  "Connection: close\r\n\r\n%s",
                  status,
                  status == 403   ? "Forbidden"
                  : status == 502 ? "Bad Gateway"
                                  : "Bad Request",
                  strlen(message), message);
    send(fd, reply.data, reply.size, MSG_NOSIGNAL);
}

bool tunnel_serve_connect(const struct tunnel_client *client)
{
    const double deadline = clock_seconds() + HEAD_SECONDS;
    char start[sizeof CONNECT_METHOD] = "";
    if (!peek(client->fd, start, sizeof start - 1, sizeof start - 1, deadline))
        return true;
    if (!text_equal(start, CONNECT_METHOD))
        return false;

    scoped(arena) struct arena arena = {0};
    scoped(buffer) struct buffer head = {0};
    struct passage passage = {.arena = &arena, .config = client->config, .reply_unseen = true};
    if (!take_head(client->fd, &head, deadline) ||
        !tunnel_parse_target(&arena, head.data, head.size, &passage.destination))
        refuse(client->fd, 400, "tallybox: expected CONNECT with a valid HOST:PORT\n");
    else if (!serve(client, &passage, "HTTP/1.1 200 Connection established\r\n\r\n"))
        refuse(client->fd, passage.status, passage.message);
    return true;
}
