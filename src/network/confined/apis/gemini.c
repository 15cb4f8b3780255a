/* Google's Gemini API. Its requests may spell each key in camelCase or in snake_case. */
#include "network/confined/apis/api.h"

#include "base/text.h"

static const cJSON *either(const cJSON *object, const char *camel, const char *snake)
{
    const cJSON *member = json_get(object, camel);
    return member ? member : json_get(object, snake);
}

static void inspect_tool(const cJSON *tool, struct asked *asked)
{
    static const char *const at_client[] = {"functionDeclarations", "function_declarations",
                                            "computerUse", "computer_use", NULL};
    const cJSON *member;
    cJSON_ArrayForEach (member, tool) {
        const cJSON *function;
        if (!text_among(member->string, at_client) && !cJSON_IsNull(member))
            asked_add_tool_type(asked, member->string);
        cJSON_ArrayForEach (function, member)
            asked_add_tool(asked, json_get_text(function, "name"));
    }
}

static void inspect_content(const cJSON *member, struct asked *asked)
{
    asked->has_unsized_input |= text_among(member->string, WORDS("inlineData", "inline_data"));
    if (text_equal(member->string, "fileUri") || text_equal(member->string, "file_uri"))
        asked_add_fetch(asked);
}

static void inspect(const cJSON *body, struct asked *asked)
{
    static const char *const opaque[] = {"args",  "response",         "generation_config",
                                         "tools", "generationConfig", NULL};
    const char *named = json_get_text(body, "model");
    if (named && text_starts(named, "models/"))
        named += strlen("models/");
    asked->other_models = named && !text_equal(named, asked->model);
    const cJSON *generation = either(body, "generationConfig", "generation_config");
    asked->effort =
        cJSON_GetStringValue(either(either(generation, "thinkingConfig", "thinking_config"),
                                    "thinkingLevel", "thinking_level"));
    asked_add_output_limit(asked, either(generation, "maxOutputTokens", "max_output_tokens"));
    json_as_count(either(generation, "candidateCount", "candidate_count"), &asked->choices);
    tiers_read(&asked->tiers, TIER_SERVICE, either(body, "serviceTier", "service_tier"));

    /* The API takes one object in place of a list. */
    const cJSON *tools = json_get(body, "tools");
    const cJSON *tool;
    if (cJSON_IsObject(tools))
        inspect_tool(tools, asked);
    else
        cJSON_ArrayForEach (tool, tools)
            inspect_tool(tool, asked);
    if (member_is_set(body, "cachedContent") || member_is_set(body, "cached_content"))
        asked_add_server_tool(asked, "cached content, which may bring tools");
    inspect_members(body, asked, opaque, inspect_content);
}

static void inspect_tuned(const cJSON *body, struct asked *asked)
{
    asked->model = arena_printf(asked->arena, "tunedModels/%s", asked->model);
    inspect(body, asked);
}

static void read_candidate(struct meter *meter, const cJSON *candidate)
{
    const cJSON *parts = json_get(json_get(candidate, "content"), "parts");
    const cJSON *part;
    cJSON_ArrayForEach (part, parts)
        meter_saw_call(meter, json_get_text(json_get(part, "functionCall"), "name"));
    if (member_is_set(candidate, "finishReason"))
        meter->finished = true;
}

/* Each chunk's counts replace the last. They are final from the chunk that gives a finishReason. */
static void read_chunk(struct meter *meter, const cJSON *chunk)
{
    const cJSON *candidates = json_get(chunk, "candidates");
    const cJSON *candidate;
    cJSON_ArrayForEach (candidate, candidates)
        read_candidate(meter, candidate);
    meter_saw_model(meter, json_get_text(chunk, "modelVersion"));
    meter->started |= member_is_set(chunk, "candidates");
    meter->failed |= member_is_set(chunk, "error");
    if (meter->plain || member_is_set(json_get(chunk, "promptFeedback"), "blockReason"))
        meter->finished = true;

    const cJSON *usage = json_get(chunk, "usageMetadata");
    tiers_read(&meter->tiers, TIER_SERVICE, json_get(usage, "serviceTier"));
    tiers_read(&meter->tiers, TIER_PLATFORM, json_get(usage, "trafficType"));
    const struct tokens tokens = {.input = meter_count(usage, "promptTokenCount") +
                                           meter_count(usage, "toolUsePromptTokenCount"),
                                  .cache_read = meter_count(usage, "cachedContentTokenCount"),
                                  .output = meter_count(usage, "candidatesTokenCount") +
                                            meter_count(usage, "thoughtsTokenCount")};
    const uint64_t total = meter_count(usage, "totalTokenCount");
    if (total || tokens_total(&tokens)) {
        meter->tokens = tokens_from_inclusive(tokens, total);
        meter->has_usage = meter->finished;
    }
}

static void write_error(cJSON *body, enum refusal_kind kind, unsigned status, const char *message)
{
    cJSON *error = json_add_object(body, "error");
    json_add_count(error, "code", status);
    json_add_text(error, "message", message);
    json_add_text(error, "status",
                  kind == REFUSAL_BUDGET ? "FAILED_PRECONDITION"
                  : status == 401        ? "UNAUTHENTICATED"
                  : status == 403        ? "PERMISSION_DENIED"
                  : status == 404        ? "NOT_FOUND"
                  : status >= 500        ? "UNAVAILABLE"
                                         : "INVALID_ARGUMENT");
}

static const struct endpoint endpoints[] = {
    {"/v1beta/models/*:streamGenerateContent", inspect, read_chunk, true},
    {"/v1beta/models/*:generateContent", inspect, read_chunk, true},
    {"/v1beta/models/*:countTokens", inspect, NULL, false},
    {"/v1/models/*:streamGenerateContent", inspect, read_chunk, true},
    {"/v1/models/*:generateContent", inspect, read_chunk, true},
    {"/v1/models/*:countTokens", inspect, NULL, false},
    {"/v1beta/tunedModels/*:streamGenerateContent", inspect_tuned, read_chunk, true},
    {"/v1beta/tunedModels/*:generateContent", inspect_tuned, read_chunk, true},
    {"/v1/tunedModels/*:streamGenerateContent", inspect_tuned, read_chunk, true},
    {"/v1/tunedModels/*:generateContent", inspect_tuned, read_chunk, true},
    {0},
};

const struct api gemini_api = {
    .endpoints = endpoints,
    .model_lists = WORDS("/v1beta/models", "/v1beta/models/*", "/v1/models", "/v1/models/*"),
    .body_mib_max = 100,
    .key_header = "x-goog-api-key",
    /* Any other parameter could set a field of the request, or mask the usage out of the reply. */
    .parameters = (const char *const[]){"alt=sse", "alt=json", NULL},
    .refusal_status = 403,
    .budget_status = 402,
    .write_error = write_error,
};
