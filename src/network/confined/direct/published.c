#include "network/confined/direct/published.h"

#include "network/confined/direct/inside.h"
#include "network/confined/proxy/relay.h"

void published_serve(const struct tunnel_client *host, const struct served_socket *socket)
{
    struct tally *tally =
        tally_count((struct tally_entry){.list = TRAFFIC_PUBLISHED, .name = socket->name});
    /* A server that asks for "localhost" may get either of the loopback's addresses. */
    scoped(fd) int fd = inside_connect(host->config, &ipv4_loopback, socket->port);
    if (fd < 0)
        fd = inside_connect(host->config, &in6addr_loopback, socket->port);
    const struct relay_ends ends = {
        .inside_fd = fd, .outside_fd = host->fd, .finishing_fd = host->finishing_fd};
    if (fd < 0 || relay_bytes(&ends, tally) == RELAY_RESET_INSIDE)
        reset_on_close(host->fd);
}
