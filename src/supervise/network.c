#include "supervise/network_state.h"

#include "base/system.h"
#include "base/text.h"
#include "contract/provider.h"

#include <netinet/in.h>
#include <sys/socket.h>

#define LOOPBACK_NAMES "localhost,127.0.0.1,::1,0.0.0.0"

enum {
    /* Below the ephemeral range, and not ports that development servers take by default. */
    PROXY_PORT = 28128,
    GATEWAY_PORT = 28129,
    FORWARDS_MAX = (LISTENERS_MAX - 2) / 2,
    STAND_IN_BYTES = 16,
};

static bool is_managed(const struct run *run)
{
    return run->plan->boundary.kind == KIND_MANAGED;
}

static bool is_taken(const struct network *network, uint16_t port)
{
    list_each (listener, &network->listeners)
        if (listener->port == port)
            return true;
    return false;
}

static void add_listener(struct network *network, enum service_kind kind, struct listener listener)
{
    network->ports[network->listeners.count] = (struct port){.kind = kind, .watch.fd = -1};
    list_add(network->run->arena, &network->listeners, listener);
}

static uint16_t add_service(struct network *network, enum service_kind kind, uint16_t port)
{
    while (is_taken(network, port))
        port++;
    add_listener(network, kind, (struct listener){.port = port});
    return port;
}

static int add_forward(struct network *network, uint16_t port, struct error *error)
{
    if (is_taken(network, port))
        return 0;
    if (network->listeners.count / 2 == FORWARDS_MAX)
        return fail(error, REASON_INVALID_CONTRACT,
                    "boundary.network forwards more than %d localhost ports; list fewer",
                    FORWARDS_MAX);
    add_listener(network, SERVICE_FORWARD, (struct listener){.port = port});
    add_listener(network, SERVICE_FORWARD, (struct listener){.port = port, .ipv6 = true});
    return 0;
}

static int add_forwards(struct network *network, struct error *error)
{
    list_each (rule, &network->run->plan->authority.network)
        if (rule->kind == HOST_LOOPBACK &&
            (add_forward(network, rule->port ? rule->port : 80, error) < 0 ||
             add_forward(network, rule->port ? rule->port : 443, error) < 0))
            return -1;
    return 0;
}

/* Clients differ in which of the two spellings they read. */
struct variable {
    const char *lower;
    const char *upper;
};

/* What the contract has set it to, or NULL. */
static const char *variable_get(const struct run *run, struct variable variable)
{
    const char *value = environment_get(&run->env, variable.lower);
    return value ? value : environment_get(&run->env, variable.upper);
}

static void variable_fill(struct run *run, struct variable variable, const char *value)
{
    if (variable_get(run, variable))
        return;
    environment_set(run->arena, &run->env, variable.lower, value);
    environment_set(run->arena, &run->env, variable.upper, value);
}

static void add_proxy(struct network *network)
{
    struct run *run = network->run;
    const char *url = arena_printf(run->arena, "http://127.0.0.1:%u",
                                   add_service(network, SERVICE_PROXY, PROXY_PORT));
    variable_fill(run, (struct variable){"http_proxy", "HTTP_PROXY"}, url);
    variable_fill(run, (struct variable){"https_proxy", "HTTPS_PROXY"}, url);
    if (!environment_get(&run->env, "NODE_USE_ENV_PROXY"))
        environment_set(run->arena, &run->env, "NODE_USE_ENV_PROXY", "1");
}

/* The gateway and the child's own servers are on a loopback that no proxy shares. */
static void exempt_loopback(struct run *run)
{
    static const struct variable no_proxy = {"no_proxy", "NO_PROXY"};
    const char *given = variable_get(run, no_proxy);
    const char *value = !given || !given[0] ? LOOPBACK_NAMES
                        : text_equal(given, "*")
                            ? given
                            : arena_printf(run->arena, "%s," LOOPBACK_NAMES, given);
    environment_set(run->arena, &run->env, no_proxy.lower, value);
    environment_set(run->arena, &run->env, no_proxy.upper, value);
}

/* Returns the port. */
static int listen_outside(struct network *network, struct error *error)
{
    struct sockaddr_in address = {0};
    socklen_t size = sizeof address;
    scoped(fd) int fd = listener_open(&(struct listener){0});
    if (fd < 0 || getsockname(fd, (struct sockaddr *)&address, &size) < 0)
        return fail_system(error, "cannot listen on the loopback for the gateway");
    add_listener(network, SERVICE_GATEWAY, (struct listener){.port = ntohs(address.sin_port)});
    network->ports[0].watch.fd = fd_take(&fd);
    return ntohs(address.sin_port);
}

static int add_gateway(struct network *network, struct error *error)
{
    struct run *run = network->run;
    const enum provider_api api = run->plan->provider->api;
    char random[2 * STAND_IN_BYTES + 1];
    if (!run->options->replay && network_read_key(network, error) < 0)
        return -1;
    if (random_hex(random, STAND_IN_BYTES) < 0)
        return fail_system(error, "cannot make a stand-in key");
    const int port = is_managed(run) ? add_service(network, SERVICE_GATEWAY, GATEWAY_PORT)
                                     : listen_outside(network, error);
    if (port < 0)
        return -1;

    network->address = (struct gateway_address){
        arena_printf(run->arena, "http://127.0.0.1:%d%s", port, api == API_OPENAI ? "/v1" : ""),
        arena_printf(run->arena, "tallybox-%s", random)};
    environment_set(run->arena, &run->env, api_defaults(api)->url_variable, network->address.url);
    environment_set(run->arena, &run->env, api_defaults(api)->key_variable, network->address.key);
    return 0;
}

int network_open(struct run *run, struct error *error)
{
    struct network *network = run->network = arena_new(run->arena, struct network);
    const size_t most = 4 * run->plan->authority.network.count + 2;
    *network = (struct network){.run = run, .control.fd = -1, .view.usage.complete = true};
    network->ports = arena_alloc(run->arena, (most < LISTENERS_MAX ? most : LISTENERS_MAX) *
                                                 sizeof *network->ports);
    if (is_managed(run)) {
        if (add_forwards(network, error) < 0)
            return -1;
        add_proxy(network);
    }
    if (is_managed(run) || run->plan->provider)
        exempt_loopback(run);
    if (run->plan->provider && add_gateway(network, error) < 0)
        return -1;
    if (!is_managed(run) && run->plan->provider)
        network_watch(network);
    return 0;
}

const struct listeners *network_listeners(const struct run *run)
{
    static const struct listeners none;
    return is_managed(run) ? &run->network->listeners : &none;
}

void network_adopt(struct run *run, const int *fds, size_t count)
{
    if (!is_managed(run))
        return;
    for (size_t i = 0; i < count; i++)
        run->network->ports[i].watch.fd = fds[i];
    network_watch(run->network);
}

static void judge_usage(struct network *network)
{
    struct run *run = network->run;
    const struct usage_totals *totals = &network->totals;
    struct usage_record *usage = arena_new(run->arena, struct usage_record);
    usage->observed = &network->view.usage;
    run->receipt->usage = usage;
    if (network->reports_lost)
        network->view.usage.complete = false;

    if (network->view.usage.complete || run->plan->provider->allow_incomplete_usage)
        return;
    const bool only_missing = totals->missing && !totals->cut && !totals->open;
    run_judge(run, only_missing ? REASON_USAGE_MISSING : REASON_USAGE_INCOMPLETE,
              "a reply from the provider %s, so the token counts may be too low; to accept that, "
              "set provider.allow_incomplete_usage",
              only_missing ? "gave no usage" : "was cut short");
}

void network_finish(struct run *run)
{
    struct network *network = run->network;
    network_drain(network);
    if (is_managed(run))
        run->receipt->network = &network->destinations;
    if (run->plan->provider)
        judge_usage(network);
}

void network_close(struct run *run)
{
    struct network *network = run->network;
    if (!network)
        return;
    network_kill(network);
    if (network->key)
        explicit_bzero(network->key, strlen(network->key));
}

const struct gateway_address *network_gateway_address(const struct run *run)
{
    return run->network && run->plan->provider ? &run->network->address : NULL;
}

const struct gateway_view *network_gateway_view(const struct run *run)
{
    return run->network && run->plan->provider ? &run->network->view : NULL;
}

pid_t network_process(const struct run *run)
{
    return run->network ? run->network->pid : 0;
}
