#include "network/confined/direct/inside.h"

#include "network/confined/lock.h"

#include <netinet/tcp.h>
#include <poll.h>

enum {
    CONNECT_MS = 30 * 1000,
    REPAIR_OFF_WITHOUT_PROBE = -1,
};

static int set_option(int fd, int level, int name, int value)
{
    return setsockopt(fd, level, name, &value, sizeof value);
}

static int inside_socket(const struct config *config, sa_family_t family)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    int fd = -1;
    HOLD(&mutex);
    if (packet_send(config->socket_maker_fd, 0, carry_int, &(int){family}) < 0 ||
        packet_receive(config->socket_maker_fd, 0, sizeof(uint64_t), carry_fd, &fd) <= 0)
        return -1;
    return fd;
}

static bool finish_connecting(int fd, const struct sockaddr *address, socklen_t size)
{
    struct pollfd polled = {.fd = fd, .events = POLLOUT};
    int failure = 0;
    socklen_t failure_size = sizeof failure;
    return set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1) == 0 &&
           (connect(fd, address, size) == 0 || errno == EINPROGRESS) &&
           poll(&polled, 1, CONNECT_MS) > 0 &&
           getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &failure_size) == 0 && !failure;
}

int inside_connect(const struct config *config, const struct in6_addr *address, uint16_t port)
{
    const union socket_address to = socket_address_of(address, port);
    scoped(fd) int fd = inside_socket(config, to.any.sa_family);
    return fd >= 0 && finish_connecting(fd, &to.any, sizeof to) ? fd_take(&fd) : -1;
}

/* In repair mode the bind succeeds even where a server inside has that port on every address. */
static bool bind_foreign(int fd, const struct sockaddr_in *address)
{
    return set_option(fd, IPPROTO_IP, IP_TRANSPARENT, 1) == 0 &&
           set_option(fd, IPPROTO_TCP, TCP_REPAIR, 1) == 0 &&
           bind(fd, (const struct sockaddr *)address, sizeof *address) == 0 &&
           set_option(fd, IPPROTO_TCP, TCP_REPAIR, REPAIR_OFF_WITHOUT_PROBE) == 0 &&
           set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1) == 0;
}

int inside_answer(const struct config *config, const struct sockaddr_in *client,
                  const struct sockaddr_in *server)
{
    scoped(fd) int fd = inside_socket(config, AF_INET);
    return fd >= 0 && bind_foreign(fd, server) &&
                   finish_connecting(fd, (const struct sockaddr *)client, sizeof *client)
               ? fd_take(&fd)
               : -1;
}
