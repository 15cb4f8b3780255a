#include "network/confined/apis/api.h"

#include "base/text.h"

enum {
    TOOLS_MAX = 1024
};

const struct api *api_of(enum provider_api api)
{
    static const struct api *const table[] = {
        [API_ANTHROPIC] = &anthropic_api, [API_OPENAI] = &openai_api, [API_GEMINI] = &gemini_api};
    return table[api];
}

void asked_add_model(struct asked *asked, const char *name)
{
    if (!asked->model)
        asked->model = arena_text(asked->arena, name);
    else if (name && *name && !text_equal(name, asked->model))
        list_add(asked->arena, &asked->more_models, arena_text(asked->arena, name));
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

void asked_add_tool_type(struct asked *asked, const char *type)
{
    if (!type || !asked->client_tools || !strings_contain(asked->client_tools, type))
        asked_add_server_tool(asked, type);
}

void asked_add_output_limit(struct asked *asked, const cJSON *limit)
{
    uint64_t count = 0;
    if (json_as_count(limit, &count) && count > asked->output_max)
        asked->output_max = count;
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
