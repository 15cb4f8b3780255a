/* What tallybox-net is told: from the plan, and from the caller's environment. */
#include "supervise/network_state.h"

#include "base/file.h"
#include "base/text.h"

enum {
    KEY_BYTES_MAX = 16 * 1024
};

/* `source` names where the bytes came from. A key is never quoted in a message. */
static int keep_key(struct network *network, const char *bytes, size_t size, const char *source,
                    struct error *error)
{
    static const char blanks[] = {' ', '\t', '\r', '\n'};
    const char *start = bytes + utf8_mark_length(bytes, size);
    const char *end = bytes + size;
    while (start < end && memchr(blanks, *start, sizeof blanks))
        start++;
    while (start < end && memchr(blanks, end[-1], sizeof blanks))
        end--;
    if (start == end)
        return fail(error, REASON_CREDENTIAL_MISSING, "%s is empty; put the provider's key in it",
                    source);
    for (const char *at = start; at < end; at++)
        if ((unsigned char)*at < ' ' || (unsigned char)*at > '~')
            return fail(error, REASON_CREDENTIAL_MISSING,
                        "%s has a second line, a control character or one that is not ASCII; it "
                        "must hold the key alone, as plain text",
                        source);
    network->key = arena_bytes(network->run->arena, start, (size_t)(end - start));
    return 0;
}

int network_read_key(struct network *network, struct error *error)
{
    const struct provider *provider = network->run->plan->provider;
    if (!provider->key_file) {
        const char *value = getenv(provider->key_env);
        if (!value)
            return fail(error, REASON_CREDENTIAL_MISSING,
                        "%s is not set; export the provider's key in it, or set provider.key_file",
                        provider->key_env);
        return keep_key(network, value, strlen(value), provider->key_env, error);
    }
    scoped(buffer) struct buffer text = {0};
    if (file_read(provider->key_file, KEY_BYTES_MAX, &text) < 0)
        return fail_errno(error, REASON_CREDENTIAL_MISSING, "cannot read provider.key_file %s",
                          provider->key_file);
    return keep_key(network, buffer_text(&text), text.size, provider->key_file, error);
}

/* The first variable that is set and not empty counts, in the order that curl has. */
static void add_outside(cJSON *config)
{
    static const struct {
        const char *key;
        const char *variables[2];
    } table[] = {
        {"https_proxy", {"https_proxy", "HTTPS_PROXY"}},
        {"http_proxy", {"http_proxy", "HTTP_PROXY"}},
        {"all_proxy", {"all_proxy", "ALL_PROXY"}},
        {"no_proxy", {"no_proxy", "NO_PROXY"}},
        {"ca_file", {"CURL_CA_BUNDLE", "SSL_CERT_FILE"}},
        {"ca_folders", {"SSL_CERT_DIR"}},
    };
    for (size_t i = 0; i < COUNT(table); i++) {
        for (size_t j = 0; j < 2 && table[i].variables[j]; j++) {
            const char *value = getenv(table[i].variables[j]);
            if (value && value[0] && !json_get(config, table[i].key))
                json_add_text(config, table[i].key, value);
        }
    }
}

static void add_sockets(cJSON *config, const struct network *network)
{
    cJSON *sockets = json_add_array(config, "sockets");
    for (size_t i = 0; i < network->listeners.count; i++) {
        if (network->ports[i].watch.fd < 0)
            continue;
        cJSON *socket = json_add_object(sockets, NULL);
        json_add_count(socket, "fd", (uint64_t)network->ports[i].watch.fd);
        json_add_count(socket, "service", network->ports[i].kind);
        json_add_count(socket, "port", network->listeners.items[i].port);
    }
}

static void add_rules(cJSON *config, const struct run *run)
{
    cJSON *rules = json_add_array(config, "rules");
    list_each (rule, &run->plan->authority.network) {
        cJSON *entry = json_add_object(rules, NULL);
        json_add_text(entry, "rule", host_rule_text(run->arena, rule));
        json_add_flag(entry, "public_only", rule->public_only);
    }
}

static int add_gateway(cJSON *config, const struct network *network, struct error *error)
{
    const struct plan *plan = network->run->plan;
    const struct provider *provider = plan->provider;
    const struct agent *agent = plan->contract->agent;
    cJSON *gateway = json_add_object(config, "gateway");
    json_add_count(gateway, "api", provider->api);
    json_add_text(gateway, "url", provider->url);
    json_add_text(gateway, "key", network->key);
    json_add_text(gateway, "key_env", provider->key_file ? NULL : provider->key_env);
    json_add_text(gateway, "stand_in", network->address.key);
    json_add_strings(gateway, "models", &provider->models);
    json_add_text(gateway, "effort", agent ? agent->effort : NULL);
    json_add_flag(gateway, "for_agent", agent);
    json_add_flag(gateway, "server_tools", provider->server_tools);
    json_add_flag(gateway, "allow_incomplete_usage", provider->allow_incomplete_usage);
    if (isfinite(plan->limits.value[LIMIT_TOKENS]))
        json_add_count(gateway, "budget", (uint64_t)plan->limits.value[LIMIT_TOKENS]);

    const char *replay = network->run->options->replay;
    cJSON *script = replay ? json_parse(replay, strlen(replay), JSON_STRICT, error) : NULL;
    if (replay && !script)
        return fail_wrap(error, REASON_LAUNCHER_ERROR, "the script to replay");
    if (script)
        json_add(gateway, "replay", script);
    return 0;
}

int network_write_config(const struct network *network, int control_fd, struct buffer *text,
                         struct error *error)
{
    const struct run *run = network->run;
    scoped(json) cJSON *config = cJSON_CreateObject();
    json_add_count(config, "control_fd", (uint64_t)control_fd);
    json_add_flag(config, "confinement_optional", run->plan->boundary.kind == KIND_BYPASS);
    add_sockets(config, network);
    add_outside(config);
    if (!run->options->replay)
        add_rules(config, run);
    if (run->plan->provider && add_gateway(config, network, error) < 0)
        return -1;
    json_print(text, config, JSON_COMPACT);
    return 0;
}
