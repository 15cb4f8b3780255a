/* Pi: a Node bundle that exits 0 whatever happens, so only its stream tells how a run ended. */
#include "base/path.h"
#include "base/text.h"
#include "lanes/lane.h"

#include <stdio.h>

#define PACKAGE "@earendil-works/pi-coding-agent"

static const struct usage_names usage_names = {"input", "cacheRead", "cacheWrite", "output"};

static int locate(struct arena *arena, struct cli *cli, struct error *error)
{
    (void)error;
    cli_add_package(arena, cli, PACKAGE);
    return 0;
}

/* With one model of its own in the provider, Pi's fuzzy matching has nothing else to choose. */
static void write_models(struct launch *launch)
{
    const char *effort = launch->agent->effort;
    scoped(json) cJSON *models = cJSON_CreateObject();
    cJSON *provider = json_add_object(json_add_object(models, "providers"), "tallybox");
    json_add_text(provider, "baseUrl", launch->url);
    json_add_text(provider, "api", "openai-responses");
    json_add_text(provider, "apiKey", "$OPENAI_API_KEY");
    cJSON *model = json_add_object(json_add_array(provider, "models"), NULL);
    json_add_text(model, "id", launch->agent->model);
    json_add_flag(model, "reasoning", effort);
    if (effort)
        json_add_text(json_add_object(model, "thinkingLevelMap"), effort, effort);
    launch_write_json(launch, "models.json", models);
}

static void render(struct launch *launch)
{
    const struct agent *agent = launch->agent;
    write_models(launch);
    launch_copy(launch, "settings.json");
    launch_add(launch, "--mode", "json", "-p", "--offline", "--no-approve", "--no-extensions",
               "--no-mcp", "--no-skills", "--no-prompt-templates", "--no-themes",
               "--no-context-files", "--tools", "read,bash,edit,write", "--agent-dir", launch->home,
               "--session-dir", path_join(launch->arena, launch->home, "sessions"), "--provider",
               "tallybox", "--model", agent->model);
    const char *instructions = launch_write(launch, "instructions.md", launch->instructions);
    if (*launch->instructions)
        launch_add(launch, "--append-system-prompt", instructions);
    if (agent->effort)
        launch_add(launch, "--thinking", agent->effort);
    if (agent->resume)
        launch_add(launch, "--session", agent->resume);
    launch_ask_for_schema(launch);
}

static void read_reply(struct transcript *transcript, const cJSON *message)
{
    const struct agent *agent = transcript->agent;
    transcript_identity(transcript, "model", agent->model, json_get_text(message, "model"));
    if (agent->effort)
        transcript_identity(transcript, "effort", agent->effort,
                            json_get_text(message, "thinkingLevel"));
    transcript_usage_add(transcript, json_get(message, "usage"), &usage_names);
    transcript_answer_blocks(transcript, json_get(message, "content"));

    const char *stop = json_get_text(message, "stopReason");
    const char *cause = json_get_text(message, "errorMessage");
    if (text_equal(stop, "stop"))
        transcript->trouble[0] = '\0';
    else
        (void)snprintf(transcript->trouble, sizeof transcript->trouble, "%s%s",
                       cause ? "" : "its last reply stopped for the reason: ",
                       cause  ? cause
                       : stop ? stop
                              : "none");
}

static void read_tool_start(struct transcript *transcript, const cJSON *event)
{
    transcript_tool(transcript, json_get_text(event, "toolName"));
    if (event_is(event, "toolName", "bash"))
        transcript_command(transcript, json_get_text(event, "toolCallId"),
                           json_get_text(json_get(event, "args"), "command"));
}

static void read_event(struct transcript *transcript, const cJSON *event)
{
    const cJSON *message = json_get(event, "message");
    const cJSON *result = json_get(event, "result");
    if (event_is(event, "type", "session")) {
        transcript_session(transcript, json_get_text(event, "id"));
    } else if (event_is(event, "type", "message_end") && event_is(message, "role", "assistant")) {
        read_reply(transcript, message);
    } else if (event_is(event, "type", "compaction_end")) {
        transcript_usage_add(transcript, json_get(result, "usage"), &usage_names);
    } else if (event_is(event, "type", "tool_execution_start")) {
        read_tool_start(transcript, event);
    } else if (event_is(event, "type", "tool_execution_end")) {
        transcript_command_end(transcript, json_get_text(event, "toolCallId"),
                               json_get(json_get(result, "structuredContent"), "exit_code"));
    } else if (event_is(event, "type", "agent_settled")) {
        transcript->ended = true;
        if (json_get_flag(event, "aborted"))
            transcript_fail(transcript, "it was aborted");
        else if (transcript->trouble[0])
            transcript_fail(transcript, transcript->trouble);
    }
}

const struct lane lane_pi = {
    .name = "pi",
    .program = "pi",
    .installation = "with Node 22.19 or later, npm install -g " PACKAGE,
    .api = API_OPENAI,
    .key_variables = WORDS("OPENAI_API_KEY"),
    .efforts = WORDS("minimal", "low", "medium", "high", "xhigh", "max"),
    .variables = WORDS("PI_", "OPENAI_"),
    .instructions = WORDS("AGENTS.md"),
    .home = ".pi",
    .configuration = WORDS("models.json", "settings.json", "instructions.md"),
    .conversations = "sessions",
    /* Pi has no such tool. These are the names that models know from elsewhere. */
    .delegating_tools = WORDS("subagent", "spawn_agent", "invoke_agent", "delegate", "agent",
                              "Agent", "task", "Task"),
    .locate = locate,
    .render = render,
    .read_event = read_event,
};
