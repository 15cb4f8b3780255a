#include "network/confined/headers.h"

#include <ctype.h>
#include <string.h>

void headers_add(struct arena *arena, struct headers *headers, const char *name, const char *value)
{
    list_add(arena, headers, (struct header){arena_text(arena, name), arena_text(arena, value)});
}

const char *headers_get(const struct headers *headers, const char *name)
{
    list_each (header, headers)
        if (strcasecmp(header->name, name) == 0)
            return header->value;
    return NULL;
}

bool header_valid(const struct header *header)
{
    for (const char *at = header->name; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("!#$%&'*+-.^_`|~", *at))
            return false;
    for (const char *at = header->value; *at; at++)
        if (iscntrl((unsigned char)*at) && *at != '\t')
            return false;
    return header->name[0];
}

static bool is_among(const char *name, const char *const *names)
{
    for (; names && *names; names++)
        if (strcasecmp(name, *names) == 0)
            return true;
    return false;
}

static bool is_listed(const char *name, const char *list)
{
    while (list && *list) {
        const size_t length = strcspn(list, ", \t");
        if (length == strlen(name) && strncasecmp(list, name, length) == 0)
            return true;
        list += length + (list[length] != '\0');
    }
    return false;
}

struct headers headers_onward(struct arena *arena, const struct headers *headers,
                              const char *const *dropped)
{
    static const char *const of_this_hop[] = {"connection",
                                              "content-length",
                                              "expect",
                                              "host",
                                              "keep-alive",
                                              "proxy-authenticate",
                                              "proxy-authorization",
                                              "proxy-connection",
                                              "te",
                                              "trailer",
                                              "transfer-encoding",
                                              "upgrade",
                                              NULL};
    const char *connection = headers_get(headers, "connection");
    struct headers onward = {0};
    list_each (header, headers)
        if (!is_among(header->name, of_this_hop) && !is_among(header->name, dropped) &&
            !is_listed(header->name, connection))
            headers_add(arena, &onward, header->name, header->value);
    return onward;
}
