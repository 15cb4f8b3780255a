#include "authority/endpoints.h"

#include "base/path.h"
#include "base/text.h"

int endpoints_resolve(struct resolver *resolver, const struct endpoints *written,
                      struct endpoints *resolved, struct error *error)
{
    struct endpoints found = {.publish = written->publish};
    list_add_all(resolver->arena, &found.services, &written->services);
    list_each (service, &found.services) {
        struct resolved file;
        if (!service->key_file ||
            (!resolver->workspace.path && path_needs_workspace(service->key_file)))
            continue;
        if (resolve_in_workspace(resolver, service->key_file, &file, error) < 0)
            return fail_wrap(error, REASON_CREDENTIAL_MISSING, "the key_file of the service %s",
                             service->name);
        service->key_path = file.path;
    }
    *resolved = found;
    return 0;
}

static bool is_same_service(const struct service *left, const struct service *right)
{
    return text_equal(left->url, right->url) && text_equal(left->key_env, right->key_env) &&
           text_equal(left->key_path, right->key_path) && text_equal(left->header, right->header);
}

/* The sandbox's port that is published at `host_port`, or 0. */
static uint16_t published_at(const struct endpoints *endpoints, uint16_t host_port)
{
    list_each (published, &endpoints->publish)
        if (published->host_port == host_port)
            return published->port;
    return 0;
}

struct endpoints endpoints_missing(struct arena *arena, const struct endpoints *have,
                                   const struct endpoints *need)
{
    struct endpoints missing = {0};
    list_each (service, &need->services) {
        const struct service *held = service_find(&have->services, service->name);
        const bool known = held && is_same_service(held, service);
        struct service lacking = *service;
        lacking.allow = (struct strings){0};
        list_each (rule, &service->allow)
            if (!known || !request_rules_cover(&held->allow, *rule))
                list_add(arena, &lacking.allow, *rule);
        if (!known || lacking.allow.count)
            list_add(arena, &missing.services, lacking);
    }
    list_each (published, &need->publish)
        if (published_at(have, published->host_port) != published->port)
            list_add(arena, &missing.publish, *published);
    return missing;
}

int endpoints_check_addable(const struct endpoints *have, const struct endpoints *missing,
                            struct error *error)
{
    list_each (service, &missing->services) {
        const struct service *held = service_find(&have->services, service->name);
        if (held && !is_same_service(held, service))
            return fail(
                error, REASON_BOUNDARY_DENIED,
                "the boundary's service %s has another url, key or header; use another name",
                service->name);
    }
    list_each (published, &missing->publish)
        if (published_at(have, published->host_port))
            return fail(error, REASON_BOUNDARY_DENIED,
                        "the boundary publishes another port at the host's port %u; use another",
                        published->host_port);
    return 0;
}

void endpoints_describe(struct buffer *text, const struct endpoints *endpoints)
{
    const struct service *service = endpoints->services.items;
    const struct published_port *published = endpoints->publish.items;
    if (endpoints->services.count)
        buffer_printf(text, "%ssend %.200s to the service %s at %.200s%s%.200s", text->size ? ", " : "",
                      service->allow.count ? service->allow.items[0] : "requests", service->name, service->url,
                      service->header ? " with the key in " : "", service->key_env ?: service->key_file ?: "");
    if (endpoints->publish.count)
        buffer_printf(text, "%spublish port %u at the host's port %u", text->size ? ", " : "",
                      published->port, published->host_port);
}
