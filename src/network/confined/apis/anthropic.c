/* Anthropic's Messages API. */
#include "network/confined/apis/api.h"

#include "base/text.h"

/*
 * Anthropic defines these tools, but the client runs them, whatever their version, and alone or in
 * a set. An unknown type counts as one that the provider runs.
 */
static bool runs_at_client(const cJSON *tool)
{
    static const char *const families[] = {"bash",   "text_editor", "computer",
                                           "memory", "wait",        "browser"};
    const char *type = json_get_text(tool, "type");
    for (size_t i = 0; type && i < COUNT(families); i++)
        if (text_starts(type, families[i]) &&
            (text_starts(type + strlen(families[i]), "_2") ||
             text_starts(type + strlen(families[i]), "_toolset_2")))
            return true;
    return !member_is_set(tool, "type") || text_equal(type, "custom");
}

static void inspect_tool(const cJSON *tool, struct asked *asked)
{
    asked_add_tool(asked, json_get_text(tool, "name"));
    if (!runs_at_client(tool))
        asked_add_tool_type(asked, json_get_text(tool, "type"));
    asked_add_model(asked, json_get_text(tool, "model"));
}

/* A message can add a tool too. */
static void inspect_content(const cJSON *member, struct asked *asked)
{
    const char *type = json_get_text(member, "type");
    asked->has_unsized_input |= text_equal(member->string, "source");
    if (text_equal(member->string, "source") && text_equal(type, "url"))
        asked_add_fetch(asked);
    else if (text_equal(type, "tool_definition"))
        inspect_tool(json_get(member, "definition"), asked);
}

static const char *effort_in(const cJSON *holder)
{
    return json_get_text(json_get(holder, "output_config"), "effort");
}

/* A message can set the effort, which holds until another does. */
static const char *effort_of(const cJSON *body)
{
    const char *effort = effort_in(body);
    const cJSON *messages = json_get(body, "messages");
    const cJSON *message;
    cJSON_ArrayForEach (message, messages)
        effort = effort_in(message) ?: effort;
    return effort;
}

static void read_tiers(const cJSON *holder, struct tiers *tiers)
{
    tiers_read(tiers, TIER_SERVICE, json_get(holder, "service_tier"));
    tiers_read(tiers, TIER_SPEED, json_get(holder, "speed"));
}

static void inspect_cost(const cJSON *body, struct asked *asked)
{
    const cJSON *edits = json_get(json_get(body, "context_management"), "edits");
    const cJSON *edit;
    cJSON_ArrayForEach (edit, edits)
        asked->may_compact |= text_starts(json_get_text(edit, "type") ?: "", "compact");
    asked_add_output_limit(asked, json_get(body, "max_tokens"));
    asked->may_compact |= member_is_set(body, "compaction");
    asked->has_unsized_input |= (member_is_set(body, "thread") &&
                                 !json_text_is(json_get(body, "thread"), "type", "create")) ||
                                member_is_set(json_get(body, "resumption"), "token");
    read_tiers(body, &asked->tiers);
}

static void inspect(const cJSON *body, struct asked *asked)
{
    static const char *const server_side[] = {"mcp_servers", "container"};
    static const char *const opaque[] = {"input", "definition", NULL};
    asked_add_model(asked, json_get_text(body, "model"));
    inspect_cost(body, asked);
    asked->effort = effort_of(body);
    asked->other_models = member_is_set(body, "fallbacks");

    const cJSON *tools = json_get(body, "tools");
    const cJSON *tool;
    cJSON_ArrayForEach (tool, tools)
        inspect_tool(tool, asked);
    for (size_t i = 0; i < COUNT(server_side); i++)
        if (member_is_set(body, server_side[i]))
            asked_add_server_tool(asked, server_side[i]);
    inspect_members(json_get(body, "messages"), asked, opaque, inspect_content);
}

/* Counts are cumulative, so one that an event leaves out or sets to 0 stays as it was. */
static void read_count(const cJSON *usage, const char *key, uint64_t *count)
{
    if (meter_count(usage, key))
        *count = meter_count(usage, key);
}

static void read_counts(const cJSON *usage, struct tokens *tokens)
{
    read_count(usage, "input_tokens", &tokens->input);
    read_count(usage, "cache_read_input_tokens", &tokens->cache_read);
    read_count(usage, "cache_creation_input_tokens", &tokens->cache_write);
    read_count(usage, "output_tokens", &tokens->output);
}

/* The top-level counts leave out compaction and advisors, which only `iterations` shows. */
static void read_iterations(struct meter *meter, const cJSON *iterations)
{
    const cJSON *iteration;
    struct tokens sum = {0};
    if (cJSON_GetArraySize(iterations))
        meter->side_tokens = sum;
    cJSON_ArrayForEach (iteration, iterations) {
        const char *model = json_get_text(iteration, "model");
        struct tokens tokens = {0};
        read_counts(iteration, &tokens);
        tokens_add(&sum, &tokens);
        if (model && meter->models.count && !model_is_served_by(model, meter->models.items[0]))
            meter_saw_side_usage(meter, model, &tokens);
    }
    if (tokens_total(&sum) > tokens_total(&meter->tokens))
        meter->tokens = sum;
}

static bool read_usage(struct meter *meter, const cJSON *usage)
{
    uint64_t unused;
    read_counts(usage, &meter->tokens);
    read_tiers(usage, &meter->tiers);
    read_count(json_get(usage, "cache_creation"), "ephemeral_1h_input_tokens",
               &meter->written_for_1h);
    meter->has_input |= json_get_count(usage, "input_tokens", &unused);
    read_iterations(meter, json_get(usage, "iterations"));
    return meter->has_input && json_get_count(usage, "output_tokens", &unused);
}

static void read_block(struct meter *meter, const cJSON *block)
{
    const char *type = json_get_text(block, "type");
    if (type && strstr(type, "tool_use"))
        meter_saw_call(meter, json_get_text(block, "name"));
    /* A thread that the provider keeps can bring tools that no request shows. */
    if (!meter->server_tool && text_among(type, WORDS("server_tool_use", "mcp_tool_use")))
        meter->server_tool = arena_text(&meter->arena, json_get_text(block, "name") ?: type);
}

static bool read_message(struct meter *meter, const cJSON *message)
{
    const cJSON *content = json_get(message, "content");
    const cJSON *block;
    cJSON_ArrayForEach (block, content)
        read_block(meter, block);
    meter_saw_model(meter, json_get_text(message, "model"));
    return read_usage(meter, json_get(message, "usage"));
}

static void read_event(struct meter *meter, const cJSON *event)
{
    const char *type = json_get_text(event, "type");
    meter->started |= !text_among(type, WORDS("error", "ping"));
    if (text_equal(type, "error")) {
        meter->failed = true;
    } else if (meter->plain) {
        meter->has_usage = read_message(meter, event);
        meter->finished = true;
    } else if (text_equal(type, "message_start")) {
        read_message(meter, json_get(event, "message"));
    } else if (text_equal(type, "content_block_start")) {
        read_block(meter, json_get(event, "content_block"));
    } else if (text_equal(type, "message_delta")) {
        meter->has_usage |= read_usage(meter, json_get(event, "usage"));
    } else if (text_equal(type, "message_stop")) {
        meter->finished = meter->closed = true;
    }
}

static void write_error(cJSON *body, enum refusal_kind kind, unsigned status, const char *message)
{
    json_add_text(body, "type", "error");
    cJSON *error = json_add_object(body, "error");
    json_add_text(error, "type",
                  kind == REFUSAL_BUDGET ? "billing_error"
                  : status == 401        ? "authentication_error"
                  : status == 403        ? "permission_error"
                  : status == 404        ? "not_found_error"
                  : status >= 500        ? "api_error"
                                         : "invalid_request_error");
    json_add_text(error, "message", message);
}

const struct api anthropic_api = {
    .endpoints = (const struct endpoint[]){{"/v1/messages", inspect, read_event, true},
                                           {"/v1/messages/count_tokens", inspect, NULL, false},
                                           {0}},
    .model_lists = WORDS("/v1/models", "/v1/models/*"),
    .body_mib_max = 64,
    .key_header = "x-api-key",
    .parameters = (const char *const[]){"beta=*", NULL},
    .refusal_status = 403,
    .budget_status = 402,
    .write_error = write_error,
};
