#include "network/confined/proxy/relay.h"

#include <fcntl.h>
#include <limits.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdatomic.h>

enum {
    FLOW_BYTES = 64 * 1024,
    PIPE_BYTES = 256 * 1024,
    PIPES_MAX = 32, /* pipes count against a limit that all of the user's programs share */
    IDLE_SECONDS = 3600,
    HALF_CLOSED_SECONDS = 300,
};

/* One end of a tunnel, and the bytes that it has sent and the other has not yet taken. */
struct side {
    int fd;
    struct upstream *upstream; /* NULL for a plain socket */
    size_t at;
    size_t size;
    bool ended;  /* it sends no more */
    bool broken; /* it takes no more */
    bool reset;
    char *bytes;  /* FLOW_BYTES of them */
    int pipe[2];  /* by which a bulk transfer passes without being copied, or -1 */
    bool in_pipe; /* the waiting bytes are there, and not in `bytes` */
};

static atomic_int pipes;

/* Without a pipe, the bytes are still copied. */
static void open_pipe(struct side *side)
{
    if (++pipes > PIPES_MAX || pipe2(side->pipe, O_CLOEXEC | O_NONBLOCK) < 0)
        pipes--;
    else
        fcntl(side->pipe[0], F_SETPIPE_SZ, PIPE_BYTES);
}

/* BBR paces by a timer, which within one machine only halves the speed. Anyone may choose Reno. */
static void stop_pacing_if_local(int fd)
{
    struct sockaddr_storage names[2] = {0};
    if (getsockname(fd, (struct sockaddr *)&names[0], &(socklen_t){sizeof names[0]}) < 0 ||
        getpeername(fd, (struct sockaddr *)&names[1], &(socklen_t){sizeof names[1]}) < 0)
        return;
    const struct in6_addr own = address_of_socket((const struct sockaddr *)&names[0]);
    const struct in6_addr peer = address_of_socket((const struct sockaddr *)&names[1]);
    if (IN6_ARE_ADDR_EQUAL(&own, &peer))
        setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, "reno", sizeof "reno");
}

static void side_release(struct side *side)
{
    if (side->pipe[0] >= 0)
        pipes--;
    fd_release(&side->pipe[0]);
    fd_release(&side->pipe[1]);
}

static ssize_t side_receive(struct side *side)
{
    if (side->pipe[1] >= 0) {
        const ssize_t moved =
            splice(side->fd, NULL, side->pipe[1], NULL, INT_MAX, SPLICE_F_NONBLOCK);
        side->in_pipe = moved > 0;
        /* splice stops at TCP's urgent mark as if nothing followed, and only recv gets past it. */
        if (moved > 0 || (moved < 0 && errno != EAGAIN))
            return moved;
    }
    return side->upstream ? upstream_receive(side->upstream, side->bytes, FLOW_BYTES)
                          : recv(side->fd, side->bytes, FLOW_BYTES, 0);
}

static ssize_t side_send(const struct side *from, const struct side *to)
{
    const size_t size = from->size - from->at;
    if (from->in_pipe)
        return splice(from->pipe[0], NULL, to->fd, NULL, size, SPLICE_F_NONBLOCK);
    return to->upstream ? upstream_send(to->upstream, from->bytes + from->at, size)
                        : send(to->fd, from->bytes + from->at, size, MSG_NOSIGNAL);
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
        if (from->size >= FLOW_BYTES / 2 && from->pipe[0] < 0 && !from->upstream && !to->upstream)
            open_pipe(from);
    }
    const ssize_t sent = side_send(from, to);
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

static void relay(struct tally *tally, struct side *client, struct side *server, int finishing_fd)
{
    for (;;) {
        const size_t out = flow(client, server);
        const size_t in = flow(server, client);
        if (out || in) {
            tally_add_bytes(tally, out, in);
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

void reset_on_close(int fd)
{
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
}

enum relay_end relay_bytes(const struct relay_ends *ends, struct tally *tally)
{
    /* The buffers are not zeroed, so that an idle connection touches few pages. */
    scoped(side) struct side inside = {.fd = ends->inside_fd, .pipe = {-1, -1}};
    scoped(side) struct side outside = {.fd = ends->outside_fd, .pipe = {-1, -1}};
    if (ends->upstream && upstream_has_proxy(ends->upstream))
        outside.upstream = ends->upstream;
    scoped(memory) char *bytes = must_realloc(NULL, 2 * (size_t)FLOW_BYTES);
    inside.bytes = bytes;
    outside.bytes = bytes + FLOW_BYTES;
    stop_pacing_if_local(outside.fd);
    relay(tally, &inside, &outside, ends->finishing_fd);
    if (outside.reset)
        reset_on_close(inside.fd);
    return inside.reset ? RELAY_RESET_INSIDE : RELAY_ENDED;
}
