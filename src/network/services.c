#include "network/services.h"

#include "base/system.h"
#include "base/text.h"
#include "network/key.h"
#include "network/ports.h"
#include "network/traffic.h"
#include "receipt/base64.h"

#define BASIC ": Basic "

enum {
    FIRST_PORT = 28130,
    PASS_BYTES = 16,
};

static struct key_source source_of(struct arena *arena, const struct service *service,
                                   const char *file)
{
    return (struct key_source){arena_printf(arena, "boundary.services.%s", service->name),
                               service->key_env, file};
}

static int check_variable(const struct strings *env, const struct service *service,
                          struct error *error)
{
    if (!environment_get(env, service->env))
        return 0;
    return fail(
        error, REASON_INVALID_CONTRACT,
        "%s is set already, and would be the URL of the service %s; give the service another env",
        service->env, service->name);
}

static int check_service(const struct plan *plan, const struct service *service,
                         struct error *error)
{
    scoped(arena) struct arena arena = {0};
    const char *authority = strstr(service->url, "//") + 2;
    struct host_rule host;
    if (host_rule_parse(&arena, arena_bytes(&arena, authority, strcspn(authority, "/")), &host,
                        error) < 0)
        return fail_wrap(error, REASON_INVALID_CONTRACT, "/boundary/services/%s/url",
                         service->name);
    if (host.kind == HOST_ANY || host.kind == HOST_SUFFIX)
        return fail(error, REASON_INVALID_CONTRACT,
                    "/boundary/services/%s/url: name one host, with no *", service->name);
    if (service->key_env && (environment_get(&plan->env, service->key_env) ||
                             strings_contain(&plan->contract->pass_env, service->key_env)))
        return fail(error, REASON_INVALID_CONTRACT,
                    "%s holds the key of the service %s, which stays outside; remove it from env "
                    "and pass_env",
                    service->key_env, service->name);
    if (plan->contract->agent && variable_loads_code(service->env))
        return fail(error, REASON_INVALID_CONTRACT,
                    "%s could change the code of the agent's CLI; give the service %s another env",
                    service->env, service->name);
    return check_variable(&plan->env, service, error);
}

/* Two services may share a key file, which must be hidden only once. */
static bool is_first_with_file(const struct services *services, const struct service *service)
{
    for (const struct service *earlier = services->items; earlier < service; earlier++)
        if (text_equal(earlier->key_path, service->key_path))
            return false;
    return service->key_file;
}

int services_plan(struct plan *plan, struct error *error)
{
    const struct services *services = &plan->authority.endpoints.services;
    list_each (service, services) {
        struct key_source source = source_of(&plan->arena, service, service->key_file);
        if (check_service(plan, service, error) < 0 ||
            (is_first_with_file(services, service) && key_hide_file(plan, &source, error) < 0))
            return -1;
    }
    return 0;
}

/* Basic credentials are written as USER:PASSWORD, and base64 has no colon. */
static int add_credential(struct arena *arena, struct open_service *open, struct error *error)
{
    const struct service *service = open->service;
    const struct key_source source = source_of(arena, service, service->key_path);
    if (!(open->key = key_read(arena, &source, error)))
        return -1;
    open->header = text_replace(arena, service->header, KEY_MARK, open->key);
    char *pair = strchr(open->header, ':');
    if (!text_starts(pair, BASIC) || !strchr(pair += strlen(BASIC), ':'))
        return 0;
    scoped(buffer) struct buffer encoded = {0};
    base64_append(&encoded, pair, strlen(pair));
    explicit_bzero(pair, strlen(pair));
    open->encoded_key = arena_text(arena, encoded.data);
    open->header = arena_printf(arena, "%s%s", open->header, encoded.data);
    return 0;
}

static int open_service(struct network *network, const struct service *service, struct strings *env,
                        struct error *error)
{
    struct arena *arena = network->supervisor->arena;
    list_add(arena, &network->services, (struct open_service){.service = service, .prefix = ""});
    struct open_service *open = &network->services.items[network->services.count - 1];
    /* By now the variables of the proxy and the gateway are there too. */
    if (check_variable(env, service, error) < 0 ||
        (service->header && add_credential(arena, open, error) < 0) ||
        (open->port = ports_add_server(network, SOCKET_SERVICE, FIRST_PORT, error)) < 0)
        return -1;
    /* On the host's loopback, only a caller that knows the whole URL may use the credential. */
    char pass[2 * PASS_BYTES + 1];
    if (!network->spec.plan->kind->has_network) {
        if (random_hex(pass, PASS_BYTES) < 0)
            return fail_system(error, "cannot make the URL of the service %s", service->name);
        open->prefix = arena_printf(arena, "/%s", pass);
    }
    const char *path = strchrnul(strstr(service->url, "//") + 2, '/');
    environment_set(arena, env, service->env,
                    arena_printf(arena, "http://127.0.0.1:%d%s%s", open->port, open->prefix, path));
    return 0;
}

int services_open(struct network *network, struct strings *env, struct error *error)
{
    list_each (service, &network->spec.plan->authority.endpoints.services)
        if (open_service(network, service, env, error) < 0)
            return -1;
    return 0;
}

void services_add_config(cJSON *config, const struct network *network)
{
    list_each (open, &network->services) {
        cJSON *json = json_add_object(json_array_in(config, "services"), NULL);
        json_add_text(json, "name", open->service->name);
        json_add_text(json, "url", open->service->url);
        json_add_count(json, "port", (uint64_t)open->port);
        json_add_text(json, "prefix", open->prefix);
        json_add_text(json, "header", open->header);
        json_add_text(json, "key", open->key);
        json_add_text(json, "encoded_key", open->encoded_key);
        json_add_strings(json, "allow", &open->service->allow);
    }
}

bool services_take_refusal(struct network *network, const struct report *report)
{
    struct arena *arena = network->supervisor->arena;
    const struct plan *plan = network->spec.plan;
    const struct service *service = service_find(&plan->authority.endpoints.services, report->name);
    if (!service || ++network->refusals > SERVICES_MAX * REFUSALS_MAX)
        return false;
    const char *request = arena_text(arena, report->text);
    const char *message = arena_printf(
        arena, "blocked a request to the service %s, whose path no entry of allow can name",
        service->name);
    /* A * in a request's path must not become a wildcard in the boundary. */
    if (!request_rule_fault(request) && !strchr(request, '*')) {
        struct service needed = *service;
        needed.allow = (struct strings){&request, 1, 1};
        require_service(arena, &network->required, &needed);
        message = arena_printf(arena, "blocked %s to the service %s; add it to the service's allow",
                               request, service->name);
    }
    network_notify(network, message);
    if (plan->boundary.on_blocked == BLOCKED_REJECT)
        findings_add(&network->supervisor->findings, REASON_CONNECTION_BLOCKED,
                     "%s, or set boundary.on_blocked to \"record\"", message);
    return true;
}

const struct service_records *services_record(const struct network *network)
{
    struct arena *arena = network->supervisor->arena;
    struct service_records *records = arena_new(arena, struct service_records);
    list_each (open, &network->services) {
        const char *name = open->service->name;
        const struct destination_record passed = traffic_of(network, TRAFFIC_SERVICES, name, true);
        const struct destination_record blocked =
            traffic_of(network, TRAFFIC_SERVICES, name, false);
        list_add(arena, records,
                 (struct service_record){name, open->service->url, passed.connections,
                                         blocked.connections, passed.bytes_out, passed.bytes_in});
    }
    return records;
}

void services_forget_keys(struct network *network)
{
    list_each (open, &network->services) {
        char *const secrets[] = {open->key, open->encoded_key, open->header};
        for (size_t i = 0; i < COUNT(secrets); i++)
            if (secrets[i])
                explicit_bzero(secrets[i], strlen(secrets[i]));
    }
}
