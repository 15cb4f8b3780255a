#include "agent/confined/schema/uri.h"

#include "base/text.h"

#include <ctype.h>

static size_t scheme_length(const char *uri)
{
    const size_t length = strcspn(uri, ":/?#");
    return uri[length] == ':' ? length + 1 : 0;
}

static size_t origin_length(const char *uri)
{
    const size_t scheme = scheme_length(uri);
    return text_starts(uri + scheme, "//") ? scheme + 2 + strcspn(uri + scheme + 2, "/?#") : scheme;
}

/* How much of the base comes before a relative path, whose leading dot segments this passes. */
static size_t folder_length(const char *base, const char **reference)
{
    const size_t origin = origin_length(base);
    size_t length = strcspn(base, "?");
    for (;; *reference += strlen("../")) {
        while (length > origin && base[length - 1] != '/')
            length--;
        while (text_starts(*reference, "./"))
            *reference += strlen("./");
        if (!text_starts(*reference, "../"))
            return length;
        length -= length > origin + 1;
    }
}

char *uri_resolve(struct arena *arena, const char *base, const char *reference)
{
    if (scheme_length(reference))
        return arena_text(arena, reference);
    if (!*reference || *reference == '#')
        return arena_printf(arena, "%s%s", base, reference);
    const size_t kept = text_starts(reference, "//") ? scheme_length(base)
                        : *reference == '/'          ? origin_length(base)
                        : *reference == '?'          ? strcspn(base, "?")
                                                     : folder_length(base, &reference);
    const bool lacks_slash = kept == origin_length(base) && !strchr("/?", *reference);
    return arena_printf(arena, "%.*s%s%s", (int)kept, base, lacks_slash ? "/" : "", reference);
}

void percent_decode(char *text)
{
    char *out = text;
    for (const char *at = text; *at; at++) {
        if (*at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]) &&
            !text_starts(at, "%00")) {
            *out++ = (char)strtol((const char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        } else {
            *out++ = *at;
        }
    }
    *out = '\0';
}
