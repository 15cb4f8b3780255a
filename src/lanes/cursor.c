/* Cursor's CLI talks only to Cursor's own backend, so it holds its key and nothing is metered. */
#include "base/path.h"
#include "base/text.h"
#include "lanes/lane.h"

static const char tools[] = "shell_tool_call,read_tool_call,ls_tool_call,glob_tool_call,"
                            "grep_tool_call,edit_tool_call,delete_tool_call";

/* A script starts the Node and the bundle beside it, in a folder named after the version. */
static int locate(struct arena *arena, struct cli *cli, struct error *error)
{
    (void)error;
    const char *folder = path_parent(arena, cli->entry);
    if (version_valid(path_name(folder)))
        cli->version = path_name(folder);
    if (text_equal(path_name(cli->entry), "cursor-agent") &&
        (cli->version || (real_path(arena, path_join(arena, folder, "index.js")) &&
                          real_path(arena, path_join(arena, folder, "node")))))
        list_add(arena, &cli->parts, folder);
    return 0;
}

static void render(struct launch *launch)
{
    launch_copy(launch, "cli-config.json");
    launch_write(launch, "plugin/.cursor-plugin/plugin.json", launch_data(launch, "plugin.json"));
    launch_write(launch, "plugin/hooks/hooks.json", launch_data(launch, "hooks.json"));
    launch_set(launch, "CURSOR_API_KEY", launch->key);
    launch_set(launch, "CURSOR_CONFIG_DIR", launch->home);
    launch_set(launch, "CURSOR_DATA_DIR", launch->home);
    launch_set(launch, "CURSOR_LOGIN_SHELL", "0");
    launch_set(launch, "AGENT_CLI_CREDENTIAL_STORE", "file");
    launch_set(launch, "DIRENV_DISABLE", "1");

    launch_add(launch, "-p", "--output-format", "stream-json", "--force", "--trust", "--sandbox",
               "disabled", "--disable-auto-update", "--disable-project-configs", "--allowed-tools",
               tools, "--plugin-dir", path_join(launch->arena, launch->home, "plugin"), "--model",
               launch->agent->model, "--workspace", launch->cwd);
    if (launch->agent->resume)
        launch_add(launch, "--resume", launch->agent->resume);
    launch_ask_for_schema(launch);
    launch_lead_with_instructions(launch);
    launch_shield_slash(launch, "# Task\n\n");
}

/* The model is a display name that cannot be matched to an id, but "Auto" means any model. */
static void read_init(struct transcript *transcript, const cJSON *event)
{
    transcript_session(transcript, json_get_text(event, "session_id"));
    transcript_identity(transcript, "model", NULL, json_get_text(event, "model"));
    if (event_is(event, "model", "Auto") && strcasecmp(transcript->agent->model, "auto") != 0)
        transcript_mismatch(transcript, "cursor chose a model itself, in place of %s",
                            transcript->agent->model);
}

static void read_tool_call(struct transcript *transcript, const cJSON *event)
{
    const char *id = json_get_text(event, "call_id");
    const cJSON *call = json_get(event, "tool_call");
    if (json_get(call, "taskToolCall"))
        transcript_delegation(transcript, "Task");
    transcript_tool(transcript, json_get_text(json_get(call, "function"), "name"));

    const cJSON *shell = json_get(call, "shellToolCall");
    transcript_command(transcript, id, json_get_text(json_get(shell, "args"), "command"));
    if (event_is(event, "subtype", "completed")) {
        const cJSON *result = json_get(shell, "result");
        const cJSON *success = json_get(result, "success");
        transcript_command_end(
            transcript, id, json_get(success ? success : json_get(result, "failure"), "exitCode"));
    } else {
        transcript_answer_clear(transcript);
    }
}

static void read_result(struct transcript *transcript, const cJSON *event)
{
    static const struct usage_names names = {"inputTokens", "cacheReadTokens", "cacheWriteTokens",
                                             "outputTokens"};
    /* No meter stands behind this lane, so a second result must not replace the first. */
    if (transcript->ended) {
        transcript_fail(transcript, "its stream has more than one result");
        return;
    }
    transcript->ended = true;
    if (json_get(event, "session_id"))
        transcript_session(transcript, json_get_text(event, "session_id"));
    transcript_usage_add(transcript, json_get(event, "usage"), &names);
    if (json_get_flag(event, "is_error") || !event_is(event, "subtype", "success"))
        transcript_fail(transcript, json_get_text(event, "result"));
}

static void read_event(struct transcript *transcript, const cJSON *event)
{
    if (event_is(event, "type", "system") && event_is(event, "subtype", "init"))
        read_init(transcript, event);
    else if (event_is(event, "type", "assistant") && !transcript->ended)
        transcript_answer_blocks(transcript, json_get(json_get(event, "message"), "content"));
    else if (event_is(event, "type", "tool_call"))
        read_tool_call(transcript, event);
    else if (event_is(event, "type", "result"))
        read_result(transcript, event);
}

const struct lane lane_cursor = {
    .name = "cursor",
    .program = "cursor-agent",
    .installation = "follow cursor.com/docs/cli",
    .key_variables = WORDS("CURSOR_API_KEY"),
    .hosts = WORDS("api2.cursor.sh:443", "*.api5.cursor.sh:443"),
    .variables = WORDS("CURSOR_", "AGENT_CLI_", "DIRENV_", "BASH_ENV"),
    .instructions = WORDS("AGENTS.md"),
    .home = ".cursor",
    .configuration = WORDS("plugin/"),
    .rewrites_settings = true,
    .conversations = "chats",
    .repository_settings = WORDS(".cursor", ".claude", ".agents", ".codex"),
    .delegating_tools = WORDS("Task", "task"),
    .locate = locate,
    .render = render,
    .read_event = read_event,
};
