#include "contract/endpoints.h"

#include "base/text.h"
#include "contract/tables.h"

#include <ctype.h>
#include <fnmatch.h>

#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define ALPHANUMERIC UPPER "abcdefghijklmnopqrstuvwxyz0123456789"
#define USUAL_HEADER "Authorization: Bearer " KEY_MARK
#define USUAL_RULE "GET /*"

enum {
    NAME_BYTES_MAX = 64,
    FIRST_UNPRIVILEGED_PORT = 1024,
};

struct service *service_find(const struct services *services, const char *name)
{
    list_each (service, services)
        if (text_equal(service->name, name))
            return service;
    return NULL;
}

const char *request_rule_fault(const char *rule)
{
    const char *space = rule + (rule[0] == '*' ? 1 : strspn(rule, UPPER));
    if (space == rule || !text_starts(space, " /"))
        return "must be a method in capitals, a space and a path, like \"GET /org/*\"";
    for (const char *at = space + 1; *at; at++)
        if (*at <= ' ' || *at > '~' || strchr("?#;[\\", *at))
            return "must be a plain path, with * as its only wildcard and no query; "
                   "percent-encode other characters";
    return NULL;
}

/* Percent-escapes are put in upper case, since clients write them in either. */
static const char *path_of(struct arena *arena, const char *request)
{
    char *path = arena_text(arena, request + strcspn(request, " "));
    for (char *at = path; (at = strchr(at, '%')); at++)
        for (size_t i = 1; i <= 2 && at[i]; i++)
            at[i] = (char)toupper((unsigned char)at[i]);
    return path;
}

/* A * in `request` matches only a * in a rule, so this also tests one rule against another. */
bool request_rules_cover(const struct strings *rules, const char *request)
{
    scoped(arena) struct arena arena = {0};
    const char *path = path_of(&arena, request);
    list_each (rule, rules)
        if ((**rule == '*' || strncmp(*rule, request, strcspn(*rule, " ") + 1) == 0 ||
             (text_starts(*rule, "GET ") && text_starts(request, "HEAD "))) &&
            fnmatch(path_of(&arena, *rule), path, FNM_NOESCAPE) == 0)
            return true;
    return false;
}

static int read_rules(struct reader *reader, const cJSON *value, void *out)
{
    const struct strings *rules = out;
    if (read_words(reader, value, out) < 0)
        return -1;
    if (rules->count > REQUEST_RULES_MAX)
        return reader_fail(reader, NULL, "more than the limit of 1,000 entries; join some with *");
    list_each (rule, rules) {
        const char *fault = request_rule_fault(*rule);
        if (fault)
            return reader_fail(reader, NULL, "\"%.200s\" %s", *rule, fault);
    }
    return 0;
}

/* The message does not quote the header, because a mistaken one may hold the key itself. */
static int read_header(struct reader *reader, const cJSON *value, void *out)
{
    if (read_word(reader, value, out) < 0)
        return -1;
    const char *line = value->valuestring;
    const char *colon = line + strspn(line, ALPHANUMERIC "-_");
    bool plain = true;
    for (const char *at = line; *at; at++)
        plain = plain && *at >= ' ' && *at <= '~';
    if (plain && colon > line && *colon == ':' && strstr(colon, KEY_MARK))
        return 0;
    return reader_fail(reader, NULL,
                       "must be one line of ASCII with " KEY_MARK
                       " in its value, like \"" USUAL_HEADER "\"");
}

static const char *usual_variable(struct arena *arena, const char *name)
{
    char *variable = arena_printf(arena, "%s_URL", name);
    for (char *at = variable; *at; at++)
        *at = (char)(*at == '-' ? '_' : toupper((unsigned char)*at));
    return variable;
}

static int read_service(struct reader *reader, const cJSON *value, void *out)
{
    struct service service = {.name = arena_text(reader->arena, value->string)};
    const size_t length = strspn(service.name, ALPHANUMERIC "-_");
    if (!isalpha((unsigned char)*service.name) || service.name[length] || length > NAME_BYTES_MAX)
        return reader_fail(
            reader, NULL, "a service's name is a letter and up to 63 more letters, digits, - or _");
    if (read_object(reader, value, &service) < 0)
        return -1;
    if (service.key_env && service.key_file)
        return reader_fail(reader, NULL, "has both key_env and key_file; keep one");
    if (service.header && !service.key_env && !service.key_file)
        return reader_fail(reader, "header", "needs a key; add key_env or key_file");

    if (!service.header && (service.key_env || service.key_file))
        service.header = USUAL_HEADER;
    service.env = service.env ?: usual_variable(reader->arena, service.name);
    service.key_path = service.key_file;
    list_each (other, (struct services *)out)
        if (text_equal(other->env, service.env))
            return reader_fail(reader, "env",
                               "%s is also the variable of the service %s; choose another",
                               service.env, other->name);
    list_add(reader->arena, (struct services *)out, service);
    return 0;
}

static const struct field service_fields[] = {
    {"url", read_url, AT(service, url), BY_CONTAINMENT, .required = true},
    {"key_env", read_variable_name, AT(service, key_env), BY_CONTAINMENT},
    {"key_file", read_path, AT(service, key_file), BY_CONTAINMENT},
    {"header", read_header, AT(service, header), BY_CONTAINMENT},
    {"allow", read_rules, AT(service, allow), BY_CONTAINMENT, .usual = "[\"" USUAL_RULE "\"]"},
    {"env", read_variable_name, AT(service, env), NO_AUTHORITY,
     .about = "The variable for its URL inside."},
    {0},
};

const struct collection service_map = {"services",
                                       "an object such as {\"NAME\": {\"url\": ...}}",
                                       {.read = read_service, .fields = service_fields},
                                       SERVICES_MAX,
                                       "more than the limit of 32 services; list fewer"};

int write_service(const struct flag_use *use)
{
    char *rest = arena_text(use->arena, use->value);
    cJSON *service = NULL;
    for (char *part; (part = strsep(&rest, ","));) {
        const char *key = strsep(&part, "=");
        if (!part)
            return flag_fail(
                use, "write --service as NAME=URL, then any of ,key_env=VARIABLE ,key_file=PATH "
                     ",header=LINE ,allow=REQUEST ,env=VARIABLE");
        if (!service) {
            service = json_add_object(flag_map_without(use, key), key);
            key = "url";
        }
        if (text_equal(key, "allow"))
            json_add_text(json_array_in(service, key), NULL, part);
        else if (json_get(service, key))
            return flag_fail(use, "--service has %.100s twice; keep one", key);
        else
            json_add_text(service, key, part);
    }
    return 0;
}

static int read_port(struct reader *reader, const cJSON *value, void *out)
{
    uint64_t number;
    if (read_count(reader, value, &number) < 0)
        return -1;
    if (number < 1 || number > UINT16_MAX)
        return reader_fail(reader, NULL, "must be a port, from 1 to 65535");
    *(uint16_t *)out = (uint16_t)number;
    return 0;
}

static int read_published(struct reader *reader, const cJSON *value, void *out)
{
    struct published_port published = {0};
    if (!cJSON_IsObject(value))
        return reader_wrong_type(reader, value, "{\"port\": ..., \"host_port\": ...}");
    if (read_object(reader, value, &published) < 0)
        return -1;
    if (published.port < FIRST_UNPRIVILEGED_PORT)
        return reader_fail(reader, "port",
                           "no server inside can listen below 1024; use a higher port");
    published.host_port = published.host_port ?: published.port;
    list_each (other, (struct published_ports *)out)
        if (other->host_port == published.host_port)
            return reader_fail(reader, NULL, "the host's port %u is listed twice; keep one",
                               published.host_port);
    list_add(reader->arena, (struct published_ports *)out, published);
    return 0;
}

static const struct field port_fields[] = {
    {"port", read_port, AT(published_port, port), BY_CONTAINMENT, .required = true},
    {"host_port", read_port, AT(published_port, host_port), BY_CONTAINMENT},
    {0},
};

const struct collection port_list = {"publish",
                                     "an array of ports",
                                     {.read = read_published, .fields = port_fields},
                                     PUBLISHED_MAX,
                                     "more than the limit of 64 ports; list fewer"};

int write_port(const struct flag_use *use)
{
    char *second = arena_text(use->arena, use->value);
    const char *first = strsep(&second, ":");
    double host_port;
    double port;
    if (!number_parse(first, &host_port) || !number_parse(second ?: first, &port))
        return flag_fail(use, "--publish takes PORT or HOST_PORT:PORT, not \"%.100s\"", use->value);
    cJSON *entry = json_add_object(flag_array(use), NULL);
    json_add(entry, "port", cJSON_CreateNumber(port));
    json_add(entry, "host_port", cJSON_CreateNumber(host_port));
    return 0;
}

static void add_service_json(cJSON *services, const struct service *service)
{
    cJSON *json = json_get(services, service->name);
    if (json && !json_get(json, "allow"))
        json_add_text(json_add_array(json, "allow"), NULL, USUAL_RULE);
    if (!json) {
        json = json_add_object(services, service->name);
        json_add_text(json, "url", service->url);
        if (service->header) {
            json_add_text(json, service->key_env ? "key_env" : "key_file",
                          service->key_env ?: service->key_file);
            json_add_text(json, "header", service->header);
        }
        json_add_text(json, "env", service->env);
    }
    cJSON *allow = json_array_in(json, "allow");
    list_each (rule, &service->allow)
        json_add_text(allow, NULL, *rule);
}

void endpoints_add_json(cJSON *parent, const struct endpoints *endpoints)
{
    list_each (service, &endpoints->services)
        add_service_json(json_object_in(parent, "services"), service);
    list_each (published, &endpoints->publish) {
        cJSON *json = json_add_object(json_array_in(parent, "publish"), NULL);
        json_add_count(json, "port", published->port);
        json_add_count(json, "host_port", published->host_port);
    }
}
