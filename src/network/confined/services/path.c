#include "network/confined/services/path.h"

#include "base/text.h"

#include <ctype.h>
#include <microhttpd.h>

static bool is_escape(const char *at)
{
    return at[0] == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
}

/* NULL if an escape is broken, or the result has a byte at which some server cuts a path. */
static const char *decode(struct arena *arena, const char *path)
{
    for (const char *at = path; (at = strchr(at, '%')); at++)
        if (!is_escape(at))
            return NULL;
    char *decoded = arena_text(arena, path);
    const size_t size = MHD_http_unescape(decoded);
    for (const char *at = decoded; at < decoded + size; at++)
        if (iscntrl((unsigned char)*at) || strchr("\\;?#", *at) || is_escape(at))
            return NULL;
    return utf8_valid(decoded, size) ? decoded : NULL;
}

/* Servers merge or resolve such segments, and some first drop the dots and spaces at their end. */
static bool has_vanishing_segment(const char *path)
{
    for (const char *slash = path; (slash = strchr(slash, '/')) && slash[1]; slash++)
        if (strspn(slash + 1, ". ") == strcspn(slash + 1, "/"))
            return true;
    return false;
}

/* An entry may spell an escape, as npm does with a scope's slash. */
static bool is_allowed_decoded(struct arena *arena, const struct strings *rules,
                               const char *request)
{
    struct strings decoded = {0};
    list_each (rule, rules) {
        char *copy = arena_text(arena, *rule);
        MHD_http_unescape(copy);
        list_add(arena, &decoded, copy);
    }
    return request_rules_cover(&decoded, request);
}

bool request_is_allowed(struct arena *arena, const struct served_service *service,
                        const char *method, const char *target, const char **needed)
{
    const char *path = arena_bytes(arena, target, strcspn(target, "?"));
    *needed = "";
    if (!text_starts(path, service->base) || strchr(target, '#'))
        return false;
    path = path[strlen(service->base)] ? path + strlen(service->base) : "/";
    const char *decoded = decode(arena, path);
    if (path[0] != '/' || !decoded || has_vanishing_segment(decoded))
        return false;

    /* Servers differ in whether they decode a path before they split it, so both must pass. */
    *needed = arena_printf(arena, "%s %s", method, path);
    return request_rules_cover(&service->allow, *needed) &&
           is_allowed_decoded(arena, &service->allow,
                              arena_printf(arena, "%s %s", method, decoded));
}
