#include "network/confined/services/served.h"

#include "base/text.h"
#include "network/confined/redact.h"

static void read_credential(struct arena *arena, const cJSON *json, struct served_service *service)
{
    char *value = arena_text(arena, json_get_text(json, "header"));
    const char *name = strsep(&value, ":");
    if (value)
        service->credential = (struct header){name, value + strspn(value, " ")};
    secrets_add(arena, &service->secrets, json_get_text(json, "encoded_key"));
    secrets_add(arena, &service->secrets, json_get_text(json, "key"));
}

int served_services_read(struct arena *arena, const cJSON *array, struct served_services *services,
                         struct error *error)
{
    const cJSON *json;
    cJSON_ArrayForEach (json, array) {
        struct served_service service = {.name = json_get_text(json, "name"),
                                         .prefix = json_get_text(json, "prefix")};
        const char *url = json_get_text(json, "url");
        uint64_t port;
        if (!service.name || !service.prefix || !url || !json_get_count(json, "port", &port) ||
            !url_parse(arena, url, &service.url))
            return fail(error, REASON_LAUNCHER_ERROR, "cannot read the settings of a service");
        size_t length = strlen(service.url.rest);
        while (length && service.url.rest[length - 1] == '/')
            length--;
        service.port = (uint16_t)port;
        service.origin = arena_bytes(arena, url, (size_t)(service.url.rest - url));
        service.base = arena_bytes(arena, service.url.rest, length);
        service.local = arena_printf(arena, "http://127.0.0.1:%u%s", service.port, service.prefix);
        const cJSON *rule;
        cJSON_ArrayForEach (rule, json_get(json, "allow"))
            list_add(arena, &service.allow, cJSON_GetStringValue(rule) ?: "");
        read_credential(arena, json, &service);
        list_add(arena, services, service);
    }
    return 0;
}
