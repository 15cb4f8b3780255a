/* Gemini CLI: a Node bundle. What no setting can turn off is done by the lane's preload.mjs. */
#include "base/path.h"
#include "base/text.h"
#include "lanes/lane.h"

#include <ctype.h>

#define PACKAGE "@google/gemini-cli"
/* U+FDD0 and a backslash. It keeps `@` and `/` from meaning anything; the preload takes it out. */
#define SHIELD "\xef\xb7\x90\\"

enum {
    STDIN_BYTES_MAX = 8 * 1024 * 1024, /* the CLI silently drops the rest */
    LOOP_CALLS = 6,                    /* where the CLI's own check gives up */
};

static int locate(struct arena *arena, struct cli *cli, struct error *error)
{
    (void)error;
    cli_add_package(arena, cli, PACKAGE);
    return 0;
}

static void add_effort(struct launch *launch, cJSON *settings)
{
    char *level = arena_text(launch->arena, launch->agent->effort);
    for (char *at = level; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    cJSON *override = json_add_object(
        json_add_array(json_get(settings, "modelConfigs"), "customOverrides"), NULL);
    json_add_text(json_add_object(override, "match"), "model", launch->agent->model);
    cJSON *request =
        json_add_object(json_add_object(override, "modelConfig"), "generateContentConfig");
    json_add_text(json_add_object(request, "thinkingConfig"), "thinkingLevel", level);
}

/* Left to itself, it has other models compress a long conversation. */
static void write_settings(struct launch *launch)
{
    const char *text = text_replace(launch->arena, launch_data(launch, "settings.json"),
                                    "{{model}}", launch->agent->model);
    if (launch->error.reason)
        return;
    scoped(json) cJSON *settings = json_parse(text, strlen(text), JSON_STRICT, &launch->error);
    if (!settings)
        return;
    if (launch->agent->effort)
        add_effort(launch, settings);
    if (launch->agent->max_turns)
        json_add_count(json_get(settings, "model"), "maxSessionTurns", launch->agent->max_turns);
    /* Its file tools refuse any path outside these and the working folder. */
    json_add_strings(json_add_object(settings, "context"), "includeDirectories", &launch->folders);
    launch_write_json(launch, "settings.json", settings);
}

static void render_prompt(struct launch *launch)
{
    launch_ask_for_schema(launch);
    launch_lead_with_instructions(launch);
    launch_shield_slash(launch, SHIELD);
    launch->prompt = text_replace(launch->arena, launch->prompt, "@", SHIELD "@");
    if (strlen(launch->prompt) > STDIN_BYTES_MAX)
        error_set(&launch->error, REASON_INVALID_CONTRACT,
                  "/agent/prompt: too long for gemini-cli; put the bulk in a file that it names");
}

static void render(struct launch *launch)
{
    write_settings(launch);
    launch_set(launch, "GEMINI_CLI_HOME", path_parent(launch->arena, launch->home));
    launch_set(launch, "GEMINI_CLI_NO_RELAUNCH", "true");
    /* Node reads the argument as a URL. */
    const char *preload =
        text_replace(launch->arena, launch_copy(launch, "preload.mjs"), "%", "%25");
    preload = text_replace(launch->arena, preload, "#", "%23");
    list_add(launch->arena, &launch->node_arguments, "--import");
    list_add(launch->arena, &launch->node_arguments,
             text_replace(launch->arena, preload, "?", "%3F"));

    launch_add(launch, "--output-format", "stream-json", "--approval-mode", "yolo", "--skip-trust",
               "--model", launch->agent->model, "--admin-policy",
               launch_copy(launch, "policy.toml"));
    if (launch->agent->resume)
        launch_add(launch, "--resume", launch->agent->resume);
    render_prompt(launch);
}

/* Thoughts have no count of their own: they are what the total holds beyond the input. */
static void read_usage(struct transcript *transcript, const cJSON *stats)
{
    static const struct usage_names names = {"input_tokens", "cached", NULL, "total_tokens"};
    struct tokens *usage = &transcript->usage;
    transcript->has_usage = usage_read(stats, &names, usage) && usage->output >= usage->input &&
                            usage->input >= usage->cache_read;
    usage->output -= usage->input;
    usage->input -= usage->cache_read;
}

/* The CLI's own check is off: it asks another model, and takes a repetitive answer for a loop. */
static void check_for_loop(struct transcript *transcript, const cJSON *event)
{
    scoped(buffer) struct buffer call = {0};
    for (const char *const *key = WORDS("tool_name", "parameters"); *key; key++)
        if (json_get(event, *key))
            json_print(&call, json_get(event, *key), JSON_COMPACT);
    const struct digest digest = digest_bytes(call.data, call.size);
    transcript->equal_calls =
        text_equal(digest.hex, transcript->last_call.hex) ? transcript->equal_calls + 1 : 1;
    transcript->last_call = digest;
    if (transcript->equal_calls == LOOP_CALLS) {
        transcript_fail(transcript, "it is in a loop, making the same call again and again");
        transcript->abandoned = true;
    }
}

static void read_tool_use(struct transcript *transcript, const cJSON *event)
{
    check_for_loop(transcript, event);
    transcript_tool(transcript, json_get_text(event, "tool_name"));
    if (event_is(event, "tool_name", "run_shell_command"))
        transcript_command(transcript, json_get_text(event, "tool_id"),
                           json_get_text(json_get(event, "parameters"), "command"));
}

static void read_event(struct transcript *transcript, const cJSON *event)
{
    if (event_is(event, "type", "init")) {
        transcript_session(transcript, json_get_text(event, "session_id"));
        transcript_identity(transcript, "model", transcript->agent->model,
                            json_get_text(event, "model"));
    } else if (event_is(event, "type", "message") && event_is(event, "role", "assistant")) {
        transcript_answer_add(transcript, json_get_text(event, "content"));
    } else if (event_is(event, "type", "tool_use")) {
        read_tool_use(transcript, event);
    } else if (event_is(event, "type", "tool_result")) {
        transcript_command_end(transcript, json_get_text(event, "tool_id"), NULL);
        transcript_answer_clear(transcript);
    } else if (event_is(event, "type", "error")) {
        /* Even a warning ends the work: after "Loop detected" the result claims success. */
        transcript_fail(transcript, json_get_text(event, "message"));
    } else if (event_is(event, "type", "result")) {
        transcript->ended = true;
        read_usage(transcript, json_get(event, "stats"));
        if (!event_is(event, "status", "success"))
            transcript_fail(transcript, json_get_text(json_get(event, "error"), "message"));
    }
}

const struct lane lane_gemini_cli = {
    .name = "gemini-cli",
    .program = "gemini",
    .installation = "npm install -g " PACKAGE,
    .api = API_GEMINI,
    .key_variables = WORDS("GEMINI_API_KEY"),
    .efforts = WORDS("minimal", "low", "medium", "high"),
    .variables = WORDS("GEMINI_", "GOOGLE_GEMINI_", "GOOGLE_GENAI_", "GOOGLE_VERTEX_",
                       "GOOGLE_API_KEY", "CLOUD_SHELL"),
    .instructions = WORDS("AGENTS.md", "GEMINI.md"),
    .limits_turns = true,
    .home = ".gemini",
    .configuration = WORDS("settings.json", "policy.toml", "preload.mjs"),
    .conversations = "tmp",
    .session_id_in_names = 8,
    .delegating_tools = WORDS("invoke_agent", "delegate_to_agent", "codebase_investigator",
                              "generalist", "cli_help", "browser_agent"),
    .reports_only_totals = true,
    .locate = locate,
    .render = render,
    .read_event = read_event,
};
