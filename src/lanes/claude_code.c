/* Claude Code: one native file, which npm wraps in a package that links or points to it. */
#include "base/path.h"
#include "base/text.h"
#include "lanes/lane.h"

#define PACKAGE "@anthropic-ai/claude-code"
#define OAUTH_VARIABLE "CLAUDE_CODE_OAUTH_TOKEN"

enum {
    SCHEMA_ARGUMENT_MAX = 100000 /* the kernel takes 128 KiB in one argument */
};

static int locate(struct arena *arena, struct cli *cli, struct error *error)
{
    const char *wrapper = package_of(arena, cli, PACKAGE);
    if (wrapper && program_kind_of(cli->entry) != PROGRAM_NATIVE) {
        const char *native = package_dependency(arena, wrapper, PACKAGE "-" NPM_PLATFORM);
        if (!native)
            native = package_dependency(arena, wrapper, PACKAGE "-" NPM_PLATFORM "-musl");
        if (cli_use_native(arena, cli, native, "claude", error) < 0)
            return -1;
    }
    /* The vendor's own installer names the file after its version. */
    if (!package_of(arena, cli, PACKAGE "-" NPM_PLATFORM) && version_valid(path_name(cli->entry)))
        cli->version = path_name(cli->entry);
    return 0;
}

/* The CLI makes the schema a tool's input: a plain object, checked strictly by draft 7. */
static bool suits_a_tool(const cJSON *schema, const char *text)
{
    for (const char *const *keyword = WORDS("allOf", "anyOf", "oneOf"); *keyword; keyword++)
        if (json_get(schema, *keyword))
            return false;
    for (const char *const *part = WORDS("\"prefixItems\":", "\"x-", "\"enum\":[]"); *part; part++)
        if (strstr(text, *part))
            return false;
    return event_is(schema, "type", "object") && strlen(text) <= SCHEMA_ARGUMENT_MAX;
}

static void render_schema(struct launch *launch)
{
    if (!launch->schema)
        return;
    scoped(json) cJSON *schema = cJSON_Duplicate(launch->schema, true);
    cJSON_DeleteItemFromObjectCaseSensitive(schema, "$schema");
    const char *text = launch_json_text(launch, schema);
    if (suits_a_tool(schema, text))
        launch_add(launch, "--json-schema", text);
    else
        launch_ask_for_schema(launch);
}

static void render(struct launch *launch)
{
    static const char *const switches[] = {
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
        "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS",
        "CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP",
        "CLAUDE_CODE_DISABLE_FILE_MENTIONS",
        "CLAUDE_CODE_DISABLE_AUTO_MEMORY",
        "CLAUDE_CODE_NO_MODEL_FALLBACK",
        "IS_SANDBOX", /* or root may not bypass permissions */
    };
    for (size_t i = 0; i < COUNT(switches); i++)
        launch_set(launch, switches[i], "1");
    launch_set(launch, "CLAUDE_CONFIG_DIR", launch->home);
    /* Without SHELL it would take zsh wherever that is installed. */
    launch_set(launch, "CLAUDE_CODE_SHELL", "/bin/bash");
    if (text_equal(launch->key_variable, OAUTH_VARIABLE)) {
        launch_unset(launch, "ANTHROPIC_API_KEY");
        launch_set(launch, OAUTH_VARIABLE, launch->key);
    }

    const struct agent *agent = launch->agent;
    launch_add(launch, "-p", "--output-format", "stream-json", "--verbose", "--model", agent->model,
               "--permission-mode", "bypassPermissions", "--setting-sources", "",
               "--strict-mcp-config", "--disable-slash-commands", "--tools",
               "Bash,Read,Edit,Write,Glob,Grep");
    const char *instructions = launch_write(launch, "instructions.md", launch->instructions);
    if (*launch->instructions)
        launch_add(launch, "--append-system-prompt-file", instructions);
    if (agent->effort)
        launch_add(launch, "--effort", agent->effort);
    if (agent->max_turns)
        launch_add(launch, "--max-turns",
                   arena_printf(launch->arena, "%ju", (uintmax_t)agent->max_turns));
    /* A snapshot would bring back the first run's instructions. */
    if (agent->resume)
        launch_add(launch, "--resume", agent->resume, "--system-prompt-snapshot", "off");
    render_schema(launch);
    launch_shield_slash(launch, "\n");
}

static void read_system(struct transcript *transcript, const cJSON *event)
{
    struct agent_record *record = transcript->record;
    if (event_is(event, "subtype", "init")) {
        const char *version = json_get_text(event, "claude_code_version");
        transcript->ended = false;
        transcript_session(transcript, json_get_text(event, "session_id"));
        transcript_identity(transcript, "model", record->model, json_get_text(event, "model"));
        transcript_identity(transcript, "version", record->version, version);
    } else if (event_is(event, "subtype", "model_fallback")) {
        transcript_mismatch(transcript, "claude-code fell back from %s to another model",
                            record->model);
    } else if (event_is(event, "task_type", "local_agent") ||
               event_is(event, "task_type", "local_workflow")) {
        transcript_delegation(transcript, json_get_text(event, "task_type"));
    }
}

/* There is no field for the exit code: the text of a failure starts with it. */
static void read_tool_result(struct transcript *transcript, const cJSON *block)
{
    const cJSON *content = json_get(block, "content");
    const char *text = cJSON_IsArray(content) ? json_get_text(content->child, "text")
                                              : cJSON_GetStringValue(content);
    scoped(json) cJSON *exit_code = NULL;
    if (!json_get_flag(block, "is_error"))
        exit_code = cJSON_CreateNumber(0);
    else if (text && text_starts(text, "Exit code "))
        exit_code = cJSON_CreateNumber((double)strtol(text + strlen("Exit code "), NULL, 10));
    transcript_command_end(transcript, json_get_text(block, "tool_use_id"), exit_code);
}

static void read_message(struct transcript *transcript, const cJSON *event)
{
    if (json_get_text(event, "parent_tool_use_id"))
        transcript_delegation(transcript, NULL);
    const cJSON *content = json_get(json_get(event, "message"), "content");
    const cJSON *block;
    cJSON_ArrayForEach (block, content) {
        if (event_is(block, "type", "tool_result"))
            read_tool_result(transcript, block);
        if (!event_is(block, "type", "tool_use"))
            continue;
        transcript_tool(transcript, json_get_text(block, "name"));
        if (event_is(block, "name", "Bash"))
            transcript_command(transcript, json_get_text(block, "id"),
                               json_get_text(json_get(block, "input"), "command"));
    }
}

static void read_failure(struct transcript *transcript, const cJSON *event)
{
    const char *message = json_get_text(event, "result");
    if (!message)
        message = cJSON_GetStringValue(cJSON_GetArrayItem(json_get(event, "errors"), 0));
    if (!message)
        message = json_get_text(event, "terminal_reason");
    const bool first = !transcript->failure.reason;
    transcript_fail(transcript, message);
    if (first && event_is(event, "subtype", "error_max_structured_output_retries"))
        transcript->failure.reason = REASON_RESULT_SCHEMA;
}

static void read_result(struct transcript *transcript, const cJSON *event)
{
    static const struct usage_names names = {"inputTokens", "cacheReadInputTokens",
                                             "cacheCreationInputTokens", "outputTokens"};
    /* `usage` leaves out compaction, and `modelUsage` counts a resumed session's past again. */
    const cJSON *models = json_get(event, "model_usage_since_last_result");
    if (!models && !transcript->agent->resume && !transcript->has_usage)
        models = json_get(event, "modelUsage");
    const cJSON *usage;
    cJSON_ArrayForEach (usage, models)
        transcript_usage_add(transcript, usage, &names);

    transcript->ended = true;
    transcript_answer_clear(transcript);
    if (!cJSON_IsFalse(json_get(event, "is_error")) ||
        !event_is(event, "terminal_reason", "completed")) {
        read_failure(transcript, event);
        return;
    }
    scoped(buffer) struct buffer structured = {0};
    if (json_get(event, "structured_output"))
        json_print(&structured, json_get(event, "structured_output"), JSON_COMPACT);
    transcript_answer_add(transcript,
                          structured.size ? structured.data : json_get_text(event, "result"));
}

static void read_event(struct transcript *transcript, const cJSON *event)
{
    if (event_is(event, "type", "system"))
        read_system(transcript, event);
    else if (event_is(event, "type", "assistant") || event_is(event, "type", "user"))
        read_message(transcript, event);
    else if (event_is(event, "type", "result"))
        read_result(transcript, event);
}

const struct lane lane_claude_code = {
    .name = "claude-code",
    .program = "claude",
    .installation = "npm install -g " PACKAGE,
    .api = API_ANTHROPIC,
    .key_variables = WORDS("ANTHROPIC_API_KEY", OAUTH_VARIABLE),
    .efforts = WORDS("low", "medium", "high", "xhigh", "max"),
    .variables = WORDS("CLAUDE_", "ANTHROPIC_", "BUN_OPTIONS", "BUN_BE_BUN", "BUN_INSPECT",
                       "IS_SANDBOX", "MAX_THINKING_TOKENS"),
    .instructions = WORDS("AGENTS.md", "CLAUDE.md"),
    .limits_turns = true,
    .home = ".claude",
    .configuration = WORDS("instructions.md"),
    .conversations = "projects",
    .delegating_tools = WORDS("Agent", "Task", "Workflow", "Skill"),
    .locate = locate,
    .render = render,
    .read_event = read_event,
};
