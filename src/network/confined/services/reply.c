#include "network/confined/services/reply.h"

#include "base/text.h"

/*
 * Whether URLs in the body are rewritten. Registries list their files by absolute URL, but the
 * files themselves must keep their digests.
 */
static bool holds_links(struct arena *arena, const struct headers *headers)
{
    const char *value = headers_get(headers, "content-type") ?: "";
    const char *type = text_lower(arena_bytes(arena, value, strcspn(value, "; ")));
    return !headers_get(headers, "content-disposition") &&
           (text_among(type, WORDS("application/json", "text/html")) ||
            text_among(strrchr(type, '+'), WORDS("+json", "+html")));
}

static struct headers onward_headers(struct arena *arena, const struct served_service *service,
                                     const struct headers *received, const struct redactor *link)
{
    /* A cookie can be as good as the key. */
    const struct headers onward = headers_onward(
        arena, received, WORDS("set-cookie", "alt-svc", "content-encoding", "accept-ranges"));
    struct headers headers = {0};
    list_each (header, &onward) {
        char *value = text_replace(arena, header->value, link->secret, link->replacement);
        if (strcasecmp(header->name, "location") == 0 && header->value[0] == '/' &&
            header->value[1] != '/')
            value = arena_printf(arena, "%s%s", service->prefix, value);
        list_add(arena, &headers, (struct header){header->name, value});
    }
    return headers_redacted(arena, &headers, &service->secrets);
}

struct http_reply reply_filter_start(struct reply_filter *filter, struct arena *arena,
                                     const struct served_service *service,
                                     const struct upstream_head *head)
{
    const struct redactor link = {
        .secret = arena_printf(arena, "%s%s/", service->origin, service->base),
        .replacement = arena_printf(arena, "%s%s/", service->local, service->base)};
    const bool rewrites = holds_links(arena, &head->headers);
    if (rewrites) {
        list_add(arena, &filter->stages, link);
        list_add(arena, &filter->stages,
                 (struct redactor){.secret = text_replace(arena, link.secret, "/", "\\/"),
                                   .replacement = link.replacement});
    }
    reply_filter_hide(filter, arena, &service->secrets);
    const bool keeps_size = !rewrites && !headers_get(&head->headers, "content-encoding");
    return (struct http_reply){.status = head->status,
                               .headers = onward_headers(arena, service, &head->headers, &link),
                               .size = keeps_size ? head->body_size : SIZE_UNKNOWN};
}
