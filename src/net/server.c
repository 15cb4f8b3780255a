#include "net/server.h"

#include "base/system.h"
#include "net/account.h"
#include "net/destination.h"
#include "net/gateway.h"
#include "net/proxy.h"
#include "net/report.h"
#include "net/tunnel.h"

#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

enum {
    FLUSH_MS = 250,
    FINISHING_POLL_MS = 1,
    LINGER_SECONDS = 2, /* for what the child sent just before it exited */
};

struct server {
    const struct config *config;
    struct inbound *proxy;
    struct inbound *gateway;
    atomic_int threads;
    int finishing_fd;
    double linger_until; /* 0 until the order to finish */
};

struct accepted {
    struct server *server;
    const struct service_socket *socket;
    int fd;
};

static void *serve_accepted(void *owner)
{
    scoped(memory) struct accepted *accepted = owner;
    struct server *server = accepted->server;
    const struct tunnel_client client = {server->config, accepted->fd, server->finishing_fd};
    if (accepted->socket->kind == SERVICE_FORWARD)
        tunnel_serve_forward(&client, accepted->socket->port);
    else if (!tunnel_serve_connect(&client))
        inbound_add(server->proxy, fd_take(&accepted->fd));
    fd_release(&accepted->fd);
    server->threads--;
    return NULL;
}

static void start_thread(struct server *server, const struct service_socket *socket, int fd)
{
    struct accepted *accepted = must_realloc(NULL, sizeof *accepted);
    *accepted = (struct accepted){server, socket, fd};
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    if (++server->threads > CONNECTIONS_MAX ||
        pthread_create(&thread, &attributes, serve_accepted, accepted) != 0) {
        server->threads--;
        close(fd);
        free(accepted);
    }
    pthread_attr_destroy(&attributes);
}

static void accept_one(struct server *server, const struct service_socket *socket)
{
    const int on = 1;
    const int fd = accept4(socket->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0) {
        /* Out of descriptors, the connection stays queued: do not spin on it. */
        if (errno != EAGAIN)
            poll(NULL, 0, 10);
        return;
    }
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (socket->kind == SERVICE_GATEWAY)
        inbound_add(server->gateway, fd);
    else
        start_thread(server, socket, fd);
}

__attribute__((noreturn)) static void stop(void)
{
    account_close();
    destinations_flush();
    report_send(&(struct report){.kind = REPORT_DONE});
    _exit(EXIT_SUCCESS);
}

static void take_order(struct server *server)
{
    unsigned char order = 0;
    if (recv(server->config->control_fd, &order, 1, 0) != 1)
        _exit(EXIT_FAILURE);
    if (order != ORDER_FINISH)
        stop();
    server->linger_until = clock_seconds() + LINGER_SECONDS;
    eventfd_write(server->finishing_fd, 1);
}

static bool is_finished(const struct server *server, bool accepting)
{
    /* In this order, because a connection passes from a thread to the proxy. */
    const bool busy = accepting || server->threads || inbound_connections(server->proxy) ||
                      inbound_connections(server->gateway);
    return !account_has_open_calls() && (!busy || clock_seconds() > server->linger_until);
}

__attribute__((noreturn)) static void serve(struct server *server)
{
    const struct config *config = server->config;
    const size_t count = config->sockets.count;
    struct pollfd *polled = must_realloc(NULL, (count + 1) * sizeof *polled);
    for (size_t i = 0; i <= count; i++)
        polled[i] = (struct pollfd){
            .fd = i < count ? config->sockets.items[i].fd : config->control_fd, .events = POLLIN};

    for (int wait_ms = FLUSH_MS;;) {
        const int ready = poll(polled, count + 1, wait_ms);
        for (size_t i = 0; i < count && ready > 0; i++)
            if (polled[i].revents)
                accept_one(server, &config->sockets.items[i]);
        destinations_flush();
        if (ready > 0 && polled[count].revents) {
            take_order(server);
            wait_ms = 0;
        } else if (server->linger_until > 0) {
            if (is_finished(server, ready != 0))
                stop();
            wait_ms = clock_seconds() < server->linger_until ? FINISHING_POLL_MS : FLUSH_MS / 10;
        }
    }
}

int server_run(const struct config *config, struct error *error)
{
    static struct server server;
    server.config = config;
    server.finishing_fd = eventfd(0, EFD_CLOEXEC);
    if (server.finishing_fd < 0)
        return fail_system(error, "cannot make an eventfd");
    server.proxy = inbound_start(config, &proxy_service, error);
    if (!server.proxy)
        return -1;
    if (config->gateway.api != API_UNSET) {
        server.gateway = inbound_start(config, &gateway_service, error);
        if (!server.gateway)
            return -1;
    }
    serve(&server);
}
