#include "net/api.h"

#include "base/text.h"

#include <ctype.h>

enum {
    TOOLS_MAX = 1024
};

const struct api *api_of(enum provider_api api)
{
    static const struct api *const table[] = {
        [API_ANTHROPIC] = &anthropic_api, [API_OPENAI] = &openai_api, [API_GEMINI] = &gemini_api};
    return table[api];
}

const char *api_url(struct arena *arena, const struct gateway_config *config, const char *path)
{
    char *base = arena_text(arena, config->url);
    for (size_t length = strlen(base); length && base[length - 1] == '/';)
        base[--length] = '\0';
    const char *host = strstr(base, "://");
    const char *last = strrchr(host ? host + strlen("://") : base, '/');
    const char *unversioned = strchr(path + 1, '/');

    /* OpenAI's base URLs hold the version. The others' do not, but people add it. */
    const bool has_version = last && (config->api == API_OPENAI || text_equal(last, "/v1") ||
                                      text_equal(last, "/v1beta"));
    return arena_printf(arena, "%s%s", base, has_version && unversioned ? unversioned : path);
}

static bool fits(const char *text, const char *pattern)
{
    for (; *pattern; text++, pattern++)
        if (*pattern == '#' ? !isdigit((unsigned char)*text) : *text != *pattern)
            return false;
    return !*text;
}

bool model_is_served_by(const char *asked, const char *claimed)
{
    static const char *const aliases[] = {"", "-latest", "-0"};
    static const char *const dates[] = {"-########", "@########", "-####-##-##", "-####",
                                        "-###",      "-##-##",    "-##-####"};
    if (text_starts(claimed, "models/"))
        claimed += strlen("models/");
    for (size_t i = 0; i < COUNT(aliases); i++) {
        if (strlen(asked) < strlen(aliases[i]))
            continue;
        const size_t stem = strlen(asked) - strlen(aliases[i]);
        if (!text_equal(asked + stem, aliases[i]) || strncmp(asked, claimed, stem) != 0)
            continue;
        for (size_t j = 0; j < COUNT(dates); j++)
            if (fits(claimed + stem, dates[j]))
                return true;
    }
    return text_equal(asked, claimed);
}

void asked_add_tool(struct asked *asked, const char *name)
{
    if (name && asked->tools.count < TOOLS_MAX)
        list_add(asked->arena, &asked->tools, arena_text(asked->arena, name));
}

void asked_add_server_tool(struct asked *asked, const char *name)
{
    if (!asked->server_tool)
        asked->server_tool = arena_text(asked->arena, name ? name : "a tool without a type");
}

bool member_is_set(const cJSON *object, const char *key)
{
    const cJSON *member = json_get(object, key);
    return member && !cJSON_IsNull(member) && !cJSON_IsFalse(member) &&
           (member->child || !cJSON_IsArray(member));
}

void asked_add_fetch(struct asked *asked)
{
    asked_add_server_tool(asked, "the fetching of a URL");
}

void inspect_members(const cJSON *json, struct asked *asked, const char *const *opaque,
                     void (*inspect)(const cJSON *member, struct asked *asked))
{
    const cJSON *member;
    cJSON_ArrayForEach (member, json) {
        if (member->string && text_among(member->string, opaque))
            continue;
        if (member->string)
            inspect(member, asked);
        inspect_members(member, asked, opaque, inspect);
    }
}
