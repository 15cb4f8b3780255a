/* Codex: a native program with helpers beside it, which npm wraps in a Node script. */
#include "base/path.h"
#include "base/text.h"
#include "lanes/lane.h"

#define PACKAGE "@openai/codex"

static int locate(struct arena *arena, struct cli *cli, struct error *error)
{
    const char *wrapper = package_of(arena, cli, PACKAGE);
    if (wrapper && program_kind_of(cli->entry) != PROGRAM_NATIVE &&
        cli_use_native(arena, cli, package_dependency(arena, wrapper, PACKAGE "-" NPM_PLATFORM),
                       "vendor/" RUST_CPU "-unknown-linux-musl/bin/codex", error) < 0)
        return -1;

    const char *bin = path_parent(arena, cli->entry);
    const char *root = path_parent(arena, bin);
    scoped(json) cJSON *manifest = manifest_read(arena, root, "codex-package.json");
    if (manifest)
        cli->version = arena_text(arena, json_get_text(manifest, "version"));
    const char *const parts[] = {
        path_join(arena, bin, "codex-code-mode-host"),
        path_join(arena, root, "codex-package.json"),
        path_join(arena, root, "codex-path"),
        path_join(arena, root, "codex-resources"),
    };
    /* A link by one of these names could lead anywhere. */
    for (size_t i = 0; i < COUNT(parts); i++)
        if (text_equal(real_path(arena, parts[i]), parts[i]))
            list_add(arena, &cli->parts, parts[i]);
    return 0;
}

/* A JSON string is a TOML string too, but for DEL. */
static const char *quoted(struct launch *launch, const char *text)
{
    scoped(json) cJSON *holder = cJSON_CreateArray();
    json_add_text(holder, NULL, text);
    return text_replace(launch->arena, launch_json_text(launch, holder->child), "\x7f", "\\u007f");
}

static void write_configuration(struct launch *launch)
{
    scoped(buffer) struct buffer toml = {0};
    if (launch->agent->effort)
        buffer_printf(&toml, "model_reasoning_effort = %s\n",
                      quoted(launch, launch->agent->effort));
    if (*launch->instructions)
        buffer_printf(&toml, "developer_instructions = %s\n", quoted(launch, launch->instructions));
    buffer_printf(&toml, "%sbase_url = %s\n", launch_data(launch, "config.toml"),
                  quoted(launch, launch->url));
    buffer_printf(&toml, "\n[projects.%s]\ntrust_level = \"untrusted\"\n",
                  quoted(launch, launch->cwd));
    launch_write(launch, "config.toml", toml.data);
}

/* The provider's strict mode takes only objects that require all their members and no others. */
static bool suits_strict_mode(const cJSON *schema)
{
    const cJSON *properties = json_get(schema, "properties");
    if ((properties || event_is(schema, "type", "object")) &&
        (!cJSON_IsFalse(json_get(schema, "additionalProperties")) ||
         cJSON_GetArraySize(json_get(schema, "required")) != cJSON_GetArraySize(properties)))
        return false;
    for (const char *const *keyword = WORDS("allOf", "oneOf", "not", "prefixItems", "uniqueItems",
                                            "minProperties", "maxProperties");
         *keyword; keyword++)
        if (json_get(schema, *keyword))
            return false;
    const cJSON *child;
    cJSON_ArrayForEach (child, schema)
        if (!suits_strict_mode(child))
            return false;
    return true;
}

static void render(struct launch *launch)
{
    write_configuration(launch);
    launch_set(launch, "CODEX_HOME", launch->home);
    launch_add(launch, "exec", "--json", "--strict-config", "--skip-git-repo-check",
               "--dangerously-bypass-approvals-and-sandbox", "--model", launch->agent->model);
    const char *schema = launch_write(
        launch, "schema.json", launch->schema ? launch_json_text(launch, launch->schema) : "");
    if (event_is(launch->schema, "type", "object") && suits_strict_mode(launch->schema))
        launch_add(launch, "--output-schema", schema);
    else
        launch_ask_for_schema(launch);
    if (launch->agent->resume) {
        launch_add(launch, "resume", launch->agent->resume);
        /* It reads developer_instructions only for a new thread. */
        launch_lead_with_instructions(launch);
    }
    launch_add(launch, "-");
}

static bool read_usage(const cJSON *usage, struct tokens *tokens)
{
    static const struct usage_names names = {"input_tokens", "cached_input_tokens",
                                             "cache_write_input_tokens", "output_tokens"};
    if (!usage_read(usage, &names, tokens) ||
        tokens->input < tokens->cache_read + tokens->cache_write)
        return false;
    tokens->input -= tokens->cache_read + tokens->cache_write;
    return true;
}

static bool subtract(uint64_t *count, uint64_t earlier)
{
    const bool possible = *count >= earlier;
    *count -= earlier;
    return possible;
}

/* It reports the whole thread's usage, earlier runs included. */
static void read_total(struct transcript *transcript, const cJSON *event)
{
    struct tokens *usage = &transcript->usage;
    const struct tokens *earlier = &transcript->earlier_usage;
    transcript->has_usage = read_usage(json_get(event, "usage"), usage) &&
                            subtract(&usage->input, earlier->input) &&
                            subtract(&usage->cache_read, earlier->cache_read) &&
                            subtract(&usage->cache_write, earlier->cache_write) &&
                            subtract(&usage->output, earlier->output);
}

static void read_item(struct transcript *transcript, const cJSON *item, bool completed)
{
    const char *id = json_get_text(item, "id");
    const char *message = json_get_text(item, "message");
    if (event_is(item, "type", "command_execution")) {
        transcript_command(transcript, id, json_get_text(item, "command"));
        if (completed)
            transcript_command_end(transcript, id, json_get(item, "exit_code"));
        else
            transcript_answer_clear(transcript);
    } else if (event_is(item, "type", "file_change")) {
        transcript_answer_clear(transcript);
    } else if (event_is(item, "type", "agent_message") && completed) {
        transcript_answer_clear(transcript);
        transcript_answer_add(transcript, json_get_text(item, "text"));
    } else if (event_is(item, "type", "collab_tool_call")) {
        transcript_delegation(transcript, json_get_text(item, "tool"));
    } else if (message && text_starts(message, "model rerouted")) {
        transcript_mismatch(transcript, "the provider answered with another model: %.300s",
                            message);
    }
}

static void read_event(struct transcript *transcript, const cJSON *event)
{
    if (event_is(event, "type", "thread.started")) {
        transcript_session(transcript, json_get_text(event, "thread_id"));
    } else if (event_is(event, "type", "item.started")) {
        read_item(transcript, json_get(event, "item"), false);
    } else if (event_is(event, "type", "item.completed")) {
        read_item(transcript, json_get(event, "item"), true);
    } else if (event_is(event, "type", "turn.completed")) {
        transcript->ended = true;
        read_total(transcript, event);
    } else if (event_is(event, "type", "turn.failed")) {
        transcript->ended = true;
        transcript_fail(transcript, json_get_text(json_get(event, "error"), "message"));
    }
}

static void read_earlier(struct transcript *transcript, const cJSON *entry)
{
    struct tokens total;
    const cJSON *payload = json_get(entry, "payload");
    if (event_is(payload, "type", "token_count") &&
        read_usage(json_get(json_get(payload, "info"), "total_token_usage"), &total))
        transcript->earlier_usage = total;
}

/* A script that calls a tool which is off just throws, and only the saved thread shows it. */
static void read_saved(struct transcript *transcript, const cJSON *entry)
{
    const cJSON *payload = json_get(entry, "payload");
    if (!event_is(payload, "type", "custom_tool_call_output"))
        return;
    const cJSON *output = json_get(payload, "output");
    const cJSON *block;
    cJSON_ArrayForEach (block, output) {
        const char *text = json_get_text(block, "text");
        if (text && text_starts(text, "Script error:\nTypeError") &&
            strstr(text, "spawn_agent is not a function"))
            transcript_delegation(transcript, "spawn_agent");
    }
}

const struct lane lane_codex = {
    .name = "codex",
    .program = "codex",
    .installation = "npm install -g " PACKAGE,
    .api = API_OPENAI,
    .key_variables = WORDS("OPENAI_API_KEY", "CODEX_API_KEY"),
    .efforts = WORDS("none", "minimal", "low", "medium", "high", "xhigh", "max"),
    .variables = WORDS("CODEX_", "OPENAI_"),
    .instructions = WORDS("AGENTS.md"),
    .home = ".codex",
    .configuration = WORDS("config.toml", "schema.json"),
    .conversations = "sessions",
    .delegating_tools = WORDS("spawn_agent", "spawn_agents_on_csv"),
    .fatal_diagnostic = "code-mode session closed",
    .locate = locate,
    .render = render,
    .read_event = read_event,
    .read_earlier = read_earlier,
    .read_saved = read_saved,
};
