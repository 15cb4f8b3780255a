/*
 * libmicrohttpd cannot hand a CONNECT's socket over, and would keep the bytes that follow its head.
 * So that head is taken off the socket here. Only its host and port are used.
 */
#include "net/tunnel.h"

#include "base/system.h"
#include "base/text.h"
#include "net/destination.h"

#include <poll.h>

#define CONNECT_METHOD "CONNECT "

enum {
    FLOW_BYTES = 64 * 1024,
    IDLE_SECONDS = 3600,
    HALF_CLOSED_SECONDS = 300,
};

/* One end of a tunnel, and the bytes that it has sent and the other has not yet taken. */
struct side {
    int fd;
    struct upstream *upstream; /* NULL for the client */
    size_t at;
    size_t size;
    bool ended;  /* it sends no more */
    bool broken; /* it takes no more */
    bool reset;
    char bytes[FLOW_BYTES];
};

static ssize_t side_receive(struct side *side)
{
    return side->upstream ? upstream_receive(side->upstream, side->bytes, sizeof side->bytes)
                          : recv(side->fd, side->bytes, sizeof side->bytes, 0);
}

static ssize_t side_send(const struct side *side, const char *bytes, size_t size)
{
    return side->upstream ? upstream_send(side->upstream, bytes, size)
                          : send(side->fd, bytes, size, MSG_NOSIGNAL);
}

static bool is_flowing(const struct side *from, const struct side *to)
{
    return !from->ended && !to->broken;
}

/* Moves what it can without waiting, and returns how much. */
static size_t flow(struct side *from, struct side *to)
{
    if (!is_flowing(from, to))
        return 0;
    if (from->at == from->size) {
        const ssize_t received = side_receive(from);
        if (received < 0 && errno == EAGAIN)
            return 0;
        if (received <= 0) {
            from->ended = true;
            from->broken = from->reset = received < 0;
            if (!from->reset)
                shutdown(to->fd, SHUT_WR);
            return 0;
        }
        from->at = 0;
        from->size = (size_t)received;
    }
    const ssize_t sent = side_send(to, from->bytes + from->at, from->size - from->at);
    if (sent < 0) {
        to->broken = errno != EAGAIN;
        return 0;
    }
    from->at += (size_t)sent;
    return (size_t)sent;
}

static struct pollfd interest(const struct side *side, const struct side *other)
{
    const bool reads = is_flowing(side, other) && side->at == side->size;
    const bool writes = is_flowing(other, side) && other->at < other->size;
    return (struct pollfd){.fd = reads || writes ? side->fd : -1,
                           .events = (short)((reads ? POLLIN : 0) | (writes ? POLLOUT : 0))};
}

static void relay(struct passage *passage, struct side *client, struct side *server,
                  int finishing_fd)
{
    for (;;) {
        const size_t out = flow(client, server);
        const size_t in = flow(server, client);
        if (out || in) {
            passage_count(passage, out, in);
            continue;
        }
        const bool sending = is_flowing(client, server);
        const bool receiving = is_flowing(server, client);
        struct pollfd polled[] = {interest(client, server),
                                  interest(server, client),
                                  {.fd = sending ? -1 : finishing_fd, .events = POLLIN}};
        const int seconds = sending && receiving ? IDLE_SECONDS : HALF_CLOSED_SECONDS;
        if ((!sending && !receiving) || poll(polled, COUNT(polled), seconds * 1000) == 0 ||
            polled[2].revents)
            return;
    }
}

/* Closing then tells the client of a failure, not of an orderly end. */
static void reset_on_close(int fd)
{
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
}

/* False if there is no way through, as `passage` explains. */
static bool serve(const struct tunnel_client *client, struct passage *passage, const char *greeting)
{
    struct upstream_options options = {.client_fd = client->fd};
    if (!passage_open(passage, NULL, &options))
        return false;
    scoped(upstream) struct upstream *upstream = upstream_open(&options);
    const int server_fd = upstream_await_tunnel(upstream);
    if (server_fd < 0) {
        passage_fail(passage, upstream);
        return false;
    }
    passage_count(passage, 0, 0);
    send(client->fd, greeting, strlen(greeting), MSG_NOSIGNAL);

    struct side *sides = arena_alloc(passage->arena, 2 * sizeof *sides);
    sides[0].fd = client->fd;
    sides[1].fd = server_fd;
    sides[1].upstream = upstream;
    relay(passage, &sides[0], &sides[1], client->finishing_fd);
    if (sides[1].reset)
        reset_on_close(client->fd);
    return true;
}

void tunnel_serve_forward(const struct tunnel_client *client, uint16_t port)
{
    scoped(arena) struct arena arena = {0};
    struct passage passage = {&arena, client->config,
                              .destination = {HOST_LOOPBACK, "localhost", port, false}};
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
