/* OpenAI's Responses and Chat Completions. */
#include "network/confined/apis/api.h"

#include "base/text.h"

/* Whether the type of a tool, or of its call, names one that the provider runs. */
static bool is_hosted(const char *type)
{
    for (const char *const *start =
             WORDS("web_search", "file_search", "code_interpreter", "image_generation", "mcp");
         type && *start; start++)
        if (text_starts(type, *start))
            return true;
    return false;
}

/* An unknown type counts as the provider's. */
static bool runs_at_client(const cJSON *tool)
{
    static const char *const types[] = {"function",    "custom",   "namespace",
                                        "local_shell", "computer", "computer_use_preview",
                                        "apply_patch", NULL};
    const char *type = json_get_text(tool, "type");
    if (text_equal(type, "shell"))
        return !member_is_set(tool, "environment") ||
               text_equal(json_get_text(json_get(tool, "environment"), "type"), "local");
    /* A tool that can run on either side says which, but a hosted type counts as hosted anyway. */
    return text_among(type, types) ||
           (json_text_is(tool, "execution", "client") && !is_hosted(type));
}

/* Chat Completions keeps the name in a member that is named after the type. */
static const char *name_of(const cJSON *tool)
{
    const char *name = json_get_text(tool, "name");
    if (!name)
        name = json_get_text(json_get(tool, "function"), "name");
    return name ? name : json_get_text(json_get(tool, "custom"), "name");
}

static void inspect_tools(const cJSON *holder, struct asked *asked)
{
    const cJSON *tools = json_get(holder, "tools");
    const cJSON *tool;
    cJSON_ArrayForEach (tool, tools) {
        const char *type = json_get_text(tool, "type");
        asked_add_tool(asked, name_of(tool) ? name_of(tool) : type);
        if (!runs_at_client(tool))
            asked_add_tool_type(asked, type);
        asked_add_model(asked, json_get_text(tool, "model"));
        inspect_tools(tool, asked);
    }
}

static void inspect_content(const cJSON *member, struct asked *asked)
{
    static const char *const unsized[] = {"image_url",   "file_url",  "file_id", "file_data",
                                          "input_audio", "video_url", "audio",   NULL};
    asked->has_unsized_input |= text_among(member->string, unsized) && !cJSON_IsNull(member);
    if (!text_among(member->string, WORDS("image_url", "file_url", "video_url")))
        return;
    const char *url = cJSON_IsString(member) ? member->valuestring : json_get_text(member, "url");
    if (url && !text_starts(url, "data:"))
        asked_add_fetch(asked);
}

static void inspect_cost(const cJSON *body, struct asked *asked)
{
    for (const char *const *key = WORDS("max_output_tokens", "max_completion_tokens", "max_tokens");
         *key; key++)
        asked_add_output_limit(asked, json_get(body, *key));
    json_get_count(body, "n", &asked->choices);
    asked->has_unsized_input |=
        member_is_set(body, "previous_response_id") || member_is_set(body, "conversation");
    asked->may_compact = member_is_set(body, "context_management");
    tiers_read(&asked->tiers, TIER_SERVICE, json_get(body, "service_tier"));
}

/* These search the web with no tool in the request. */
static bool is_search_model(const char *model)
{
    return model && (strstr(model, "-search-preview") || strstr(model, "-search-api") ||
                     strstr(model, ":online"));
}

static const char *effort_in(const cJSON *holder)
{
    return json_get_text(json_get(holder, "reasoning"), "effort");
}

static void inspect_common(const cJSON *body, const char *conversation, struct asked *asked)
{
    static const char *const opaque[] = {"tools", "arguments", NULL};
    asked_add_model(asked, json_get_text(body, "model"));
    asked->effort = effort_in(body);
    inspect_cost(body, asked);
    if (is_search_model(asked->model))
        asked_add_server_tool(asked, "a model that searches the web");
    /* Routers that speak this API take a list to fall back on. */
    asked->other_models = member_is_set(body, "models");
    if (member_is_set(body, "background"))
        asked->unmetered = "background";
    inspect_tools(body, asked);
    inspect_members(json_get(body, conversation), asked, opaque, inspect_content);
}

/* A reference need not say its type, and reasoning without its content is fetched by its id. */
static bool is_stored_item(const cJSON *item)
{
    const char *type = json_get_text(item, "type");
    if (text_equal(type, "reasoning"))
        return !member_is_set(item, "encrypted_content");
    return type ? text_equal(type, "item_reference") : !member_is_set(item, "content");
}

static void inspect_response(const cJSON *body, struct asked *asked)
{
    inspect_common(body, "input", asked);
    if (member_is_set(body, "prompt"))
        asked_add_server_tool(asked, "a stored prompt, which may bring tools");
    if (member_is_set(body, "multi_agent") &&
        !cJSON_IsFalse(json_get(json_get(body, "multi_agent"), "enabled")))
        asked_add_server_tool(asked, "multi_agent");
    const cJSON *input = json_get(body, "input");
    const cJSON *item;
    cJSON_ArrayForEach (item, input) {
        asked->has_unsized_input |= is_stored_item(item);
        if (json_text_is(item, "type", "configuration_update"))
            asked->effort = effort_in(item) ?: asked->effort;
        if (!json_text_is(item, "type", "mcp_list_tools"))
            inspect_tools(item, asked);
    }
}

static void inspect_chat(const cJSON *body, struct asked *asked)
{
    inspect_common(body, "messages", asked);
    const cJSON *functions = json_get(body, "functions");
    const cJSON *function;
    cJSON_ArrayForEach (function, functions)
        asked_add_tool(asked, name_of(function));
    if (json_get_text(body, "reasoning_effort"))
        asked->effort = json_get_text(body, "reasoning_effort");
    if (member_is_set(body, "web_search_options"))
        asked_add_server_tool(asked, "web_search_options");
    asked->usage_unasked = member_is_set(body, "stream") &&
                           !json_get_flag(json_get(body, "stream_options"), "include_usage");
}

/* Codex's web search, for the models that take no hosted tools. Its reply counts no tokens. */
static void inspect_search(const cJSON *body, struct asked *asked)
{
    asked_add_model(asked, json_get_text(body, "model"));
    asked_add_server_tool(asked, "web search");
}

struct usage_names {
    const char *input;
    const char *input_details;
    const char *output;
};

static bool read_usage(struct meter *meter, const cJSON *usage, const struct usage_names *names)
{
    const cJSON *details = json_get(usage, names->input_details);
    struct tokens tokens = {.cache_read = meter_count(details, "cached_tokens"),
                            .cache_write = meter_count(details, "cache_write_tokens")};
    if (!json_get_count(usage, names->input, &tokens.input) ||
        !json_get_count(usage, names->output, &tokens.output))
        return false;
    meter->tokens = tokens_from_inclusive(tokens, meter_count(usage, "total_tokens"));
    return true;
}

static void read_item(struct meter *meter, const cJSON *item)
{
    const char *type = json_get_text(item, "type");
    meter->started |= item != NULL;
    if (type && strstr(type, "_call"))
        meter_saw_call(meter, name_of(item) ? name_of(item) : type);
    /* A conversation that the provider keeps can bring tools that no request shows. */
    if (!meter->server_tool && is_hosted(type))
        meter->server_tool = arena_text(&meter->arena, type);
}

/* `usage` leaves out the tokens of the image model, and the reply does not name that model. */
static void read_image_usage(struct meter *meter, const cJSON *response)
{
    const cJSON *usage = json_get(json_get(response, "tool_usage"), "image_gen");
    const struct tokens tokens =
        tokens_from_inclusive((struct tokens){.input = meter_count(usage, "input_tokens"),
                                              .cache_read = meter_count(usage, "cached_tokens"),
                                              .output = meter_count(usage, "output_tokens")},
                              meter_count(usage, "total_tokens"));
    if (!tokens_total(&tokens)) {
        meter->has_usage &= !strings_contain(&meter->calls, "image_generation_call");
        return;
    }
    meter_saw_side_usage(meter, "image_gen", &tokens);
    tokens_add(&meter->tokens, &tokens);
}

static void read_response(struct meter *meter, const cJSON *event)
{
    static const struct usage_names names = {"input_tokens", "input_tokens_details",
                                             "output_tokens"};
    static const char *const endings[] = {"response.completed", "response.incomplete",
                                          "response.failed", NULL};
    const char *type = json_get_text(event, "type");
    const cJSON *response = meter->plain ? event : json_get(event, "response");
    const cJSON *output = json_get(response, "output");
    const cJSON *item;
    cJSON_ArrayForEach (item, output)
        read_item(meter, item);
    read_item(meter, json_get(event, "item"));
    meter_saw_model(meter, json_get_text(response, "model"));
    tiers_read(&meter->tiers, TIER_SERVICE, json_get(response, "service_tier"));

    const bool has_usage = read_usage(meter, json_get(response, "usage"), &names);
    /* Only a delta shows a start: OpenAI announces a response, and may then fail as overloaded. */
    meter->started |= json_get(event, "delta") != NULL;
    meter->failed |= text_equal(type, "error");
    if (meter->plain || text_among(type, endings)) {
        meter->finished = meter->closed = true;
        meter->has_usage = has_usage;
        meter->gave_error = member_is_set(response, "error") || text_equal(type, "response.failed");
        meter->failed = !has_usage && meter->gave_error;
        read_image_usage(meter, response);
    }
}

static void read_chat(struct meter *meter, const cJSON *event)
{
    static const struct usage_names names = {"prompt_tokens", "prompt_tokens_details",
                                             "completion_tokens"};
    const cJSON *choices = json_get(event, "choices");
    const cJSON *choice;
    cJSON_ArrayForEach (choice, choices) {
        const cJSON *message = json_get(choice, meter->plain ? "message" : "delta");
        const cJSON *calls = json_get(message, "tool_calls");
        const cJSON *call;
        cJSON_ArrayForEach (call, calls)
            meter_saw_call(meter, name_of(call));
        meter_saw_call(meter, name_of(json_get(message, "function_call")));
        meter->started |= !member_is_set(event, "error");
    }
    meter_saw_model(meter, json_get_text(event, "model"));
    tiers_read(&meter->tiers, TIER_SERVICE, json_get(event, "service_tier"));
    meter->failed |= member_is_set(event, "error");
    if (read_usage(meter, json_get(event, "usage"), &names)) {
        meter->has_usage = true;
        /* The chunk of usage alone is the last, whether or not [DONE] follows. */
        meter->finished |= !member_is_set(event, "choices") ||
                           member_is_set(cJSON_GetArrayItem(choices, 0), "finish_reason");
    }
    meter->finished |= meter->plain;
}

/* Pi decides on a retry from the text, and `insufficient_quota` is what stops it. */
static void write_error(cJSON *body, enum refusal_kind kind, unsigned status, const char *message)
{
    const char *quota = kind == REFUSAL_BUDGET ? "insufficient_quota" : NULL;
    cJSON *error = json_add_object(body, "error");
    json_add_text(error, "message", message);
    json_add_text(error, "type",
                  quota           ? quota
                  : status >= 500 ? "server_error"
                                  : "invalid_request_error");
    json_add_text(error, "code", quota);
}

const struct api openai_api = {
    .endpoints =
        (const struct endpoint[]){{"/v1/responses", inspect_response, read_response, true},
                                  {"/v1/responses/compact", inspect_response, read_response, false},
                                  {"/v1/responses/input_tokens", inspect_response, NULL, false},
                                  {"/v1/chat/completions", inspect_chat, read_chat, true},
                                  {"/v1/alpha/search", inspect_search, NULL, false},
                                  {0}},
    .model_lists = WORDS("/v1/models", "/v1/models/*"),
    .body_mib_max = 64,
    .parameters = WORDS("api-version=*", "beta=*"),
    .refusal_status = 400,
    .budget_status = 429,
    .write_error = write_error,
};
