#include "sandbox/listeners.h"

#include <netinet/in.h>
#include <sys/socket.h>

int listener_open(const struct listener *listener)
{
    const struct sockaddr_in v4 = {.sin_family = AF_INET,
                                   .sin_port = htons(listener->port),
                                   .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const struct sockaddr_in6 v6 = {
        .sin6_family = AF_INET6, .sin6_port = v4.sin_port, .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    const struct sockaddr *address =
        listener->ipv6 ? (const struct sockaddr *)&v6 : (const struct sockaddr *)&v4;

    scoped(fd) int fd = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, address, listener->ipv6 ? sizeof v6 : sizeof v4) < 0 ||
        listen(fd, SOMAXCONN) < 0)
        return -1;
    return fd_take(&fd);
}
