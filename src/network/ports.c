#include "network/ports.h"

enum {
    FORWARDS_MAX = 99,
    DNS_PORT = 53,
};

static bool is_taken(const struct network *network, const struct in6_addr *address, uint16_t number)
{
    list_each (port, &network->ports)
        if (!port->on_host && port->listener.port == number &&
            port->listener.kind == LISTENER_TCP &&
            IN6_ARE_ADDR_EQUAL(&port->listener.address, address))
            return true;
    return false;
}

static void add_inside(struct network *network, enum socket_kind kind, struct listener listener)
{
    list_add(network->supervisor->arena, &network->ports,
             (struct port){kind, NULL, listener, .watch.fd = -1});
    list_add(network->supervisor->arena, &network->listeners, listener);
}

static void forward(struct network *network, const struct in6_addr *address, uint16_t port)
{
    const bool optional = !IN6_IS_ADDR_V4MAPPED(address);
    if (!is_taken(network, address, port) && network->listeners.count < LISTENERS_MAX)
        add_inside(network, SOCKET_FORWARD,
                   (struct listener){LISTENER_TCP, *address, port, .optional = optional});
}

static void forward_rule(struct network *network, const struct in6_addr *address,
                         const struct host_rule *rule)
{
    forward(network, address, rule->port ? rule->port : 80);
    forward(network, address, rule->port ? rule->port : 443);
}

/* `localhost` must lead to the sandbox by either address, where the host has both. */
static int publish(struct network *network, const struct in6_addr *address,
                   const struct published_port *published, struct error *error)
{
    struct arena *arena = network->supervisor->arena;
    const int fd =
        listener_open(&(struct listener){LISTENER_TCP, *address, .port = published->host_port});
    if (fd < 0 && (errno == EADDRINUSE || errno == EACCES))
        return fail(error, REASON_PORT_BUSY,
                    "the host's port %u is %s; choose another, as in --publish HOST_PORT:%u",
                    published->host_port, errno == EACCES ? "only for root" : "in use",
                    published->port);
    if (fd < 0)
        return address == &in6addr_loopback
                   ? 0
                   : fail_system(error, "cannot listen on the host's port %u",
                                 published->host_port);
    list_add(arena, &network->ports,
             (struct port){SOCKET_PUBLISHED,
                           arena_printf(arena, "%u", published->host_port),
                           {.port = published->port},
                           true,
                           {.fd = fd}});
    return 0;
}

/* tallybox's own servers avoid published ports, so that the host can never reach one. */
static bool is_published(const struct network *network, uint16_t port)
{
    list_each (published, &network->spec.plan->authority.endpoints.publish)
        if (published->port == port)
            return true;
    return false;
}

int ports_add_fixed(struct network *network, struct error *error)
{
    list_each (rule, &network->spec.plan->authority.network) {
        if (rule->kind != HOST_LOOPBACK)
            continue;
        forward_rule(network, &ipv4_loopback, rule);
        forward_rule(network, &in6addr_loopback, rule);
        if (network->listeners.count / 2 > FORWARDS_MAX)
            return fail(error, REASON_INVALID_CONTRACT,
                        "boundary.network forwards more than %d localhost ports; list fewer",
                        FORWARDS_MAX);
    }
    list_each (published, &network->spec.plan->authority.endpoints.publish)
        if (!network->spec.is_check && (publish(network, &ipv4_loopback, published, error) < 0 ||
                                        publish(network, &in6addr_loopback, published, error) < 0))
            return -1;
    return 0;
}

int ports_add_server(struct network *network, enum socket_kind kind, uint16_t usual,
                     struct error *error)
{
    struct listener listener = {LISTENER_TCP, ipv4_loopback, .port = usual};
    if (network->spec.plan->kind->has_network) {
        while (is_taken(network, &ipv4_loopback, listener.port) ||
               is_published(network, listener.port))
            listener.port++;
        add_inside(network, kind, listener);
        return listener.port;
    }
    struct sockaddr_in address = {0};
    socklen_t size = sizeof address;
    listener.port = 0;
    scoped(fd) int fd = listener_open(&listener);
    if (fd < 0 || getsockname(fd, (struct sockaddr *)&address, &size) < 0)
        return fail_system(error, "cannot listen on the loopback");
    list_add(network->supervisor->arena, &network->ports,
             (struct port){kind, NULL, listener, .on_host = true, .watch.fd = fd_take(&fd)});
    return ntohs(address.sin_port);
}

void ports_add_direct(struct network *network)
{
    bool has_names = false;
    list_each (rule, &network->spec.plan->authority.network)
        has_names = has_names || (rule->kind != HOST_ADDRESS && rule->kind != HOST_LOOPBACK);
    add_inside(
        network, SOCKET_DNS,
        (struct listener){LISTENER_DNS, ipv4_loopback, DNS_PORT, .resolves_names = has_names});
    add_inside(network, SOCKET_ATTEMPTS, (struct listener){LISTENER_ATTEMPTS, .optional = true});
    add_inside(network, SOCKET_MAKER, (struct listener){.kind = LISTENER_SOCKET_MAKER});

    /* The kernel refuses IPv6 and 127.0.0.0/8 at once, so such addresses need a listener each. */
    list_each (rule, &network->spec.plan->authority.network) {
        struct in6_addr address;
        if (rule->kind == HOST_ADDRESS && address_parse(rule->host, &address) &&
            !IN6_IS_ADDR_UNSPECIFIED(&address) &&
            (!IN6_IS_ADDR_V4MAPPED(&address) ||
             ntohl(address.s6_addr32[3]) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET))
            forward_rule(network, &address, rule);
    }
}
