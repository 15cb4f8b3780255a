/* Claude Code's stream-json. */
#include "agent/confined/transcript.h"
#include "base/text.h"

#include <string.h>

static void read_system(struct transcript *transcript, const cJSON *event)
{
    const struct expected *expected = transcript->expected;
    if (json_text_is(event, "subtype", "init")) {
        const char *version = json_get_text(event, "claude_code_version");
        transcript_begin_turn(transcript);
        transcript_session(transcript, json_get_text(event, "session_id"));
        transcript_identity(transcript, "model", expected->model, json_get_text(event, "model"));
        transcript_identity(transcript, "version", expected->version, version);
    } else if (json_text_is(event, "subtype", "model_fallback") && expected->model) {
        transcript_mismatch(transcript, "claude-code fell back from %s to another model",
                            expected->model);
    } else if (json_text_is(event, "task_type", "local_agent") ||
               json_text_is(event, "task_type", "local_workflow")) {
        transcript_delegation(transcript, json_get_text(event, "task_type"));
    }
}

/* There is no field for the exit code: the text of a failure starts with it. */
static void read_tool_result(struct transcript *transcript, const cJSON *event, const cJSON *block)
{
    const cJSON *content = json_get(block, "content");
    const char *text = cJSON_IsArray(content) ? json_get_text(content->child, "text")
                                              : cJSON_GetStringValue(content);
    scoped(json) cJSON *exit_code = NULL;
    /* An exit of 1 that is no error, such as grep's, is explained in words. */
    const bool explained =
        json_get_text(json_get(event, "tool_use_result"), "returnCodeInterpretation");
    /* A command in the background has only been started. */
    if (json_at(event, "/tool_use_result/backgroundTaskId"))
        exit_code = NULL;
    else if (!json_get_flag(block, "is_error"))
        exit_code = cJSON_CreateNumber(explained ? 1 : 0);
    else if (text && text_starts(text, "Exit code "))
        exit_code = cJSON_CreateNumber((double)strtol(text + strlen("Exit code "), NULL, 10));
    transcript_command_end(transcript, json_get_text(block, "tool_use_id"), exit_code);
}

static void read_message(struct transcript *transcript, const cJSON *event)
{
    /* A subagent in the background works on after its parent's result. */
    if (transcript->expected->wrapped && json_text_is(event, "type", "assistant"))
        transcript_begin_turn(transcript);
    if (json_get_text(event, "parent_tool_use_id"))
        transcript_delegation(transcript, NULL);
    const cJSON *content = json_get(json_get(event, "message"), "content");
    const cJSON *block;
    cJSON_ArrayForEach (block, content) {
        if (json_text_is(block, "type", "tool_result"))
            read_tool_result(transcript, event, block);
        if (json_text_is(block, "type", "text") && json_text_is(event, "type", "assistant"))
            narration_say(&transcript->narration, json_get_text(block, "text"));
        if (!json_text_is(block, "type", "tool_use"))
            continue;
        transcript_tool(transcript, json_get_text(block, "name"), json_get(block, "input"));
        if (json_text_is(block, "name", "Bash"))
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
    if (first && json_text_is(event, "subtype", "error_max_structured_output_retries"))
        transcript->failure.reason = REASON_RESULT_SCHEMA;
}

static void read_result(struct transcript *transcript, const cJSON *event)
{
    static const struct usage_names names = {"inputTokens", "cacheReadInputTokens",
                                             "cacheCreationInputTokens", "outputTokens", false};
    /* `usage` leaves out compaction, and `modelUsage` counts a resumed session's past again. */
    const cJSON *models = json_get(event, "model_usage_since_last_result");
    if (!models && !transcript->expected->resume && !transcript->has_usage)
        models = json_get(event, "modelUsage");
    const cJSON *usage;
    cJSON_ArrayForEach (usage, models)
        transcript_usage_add(transcript, usage, &names);

    transcript->ended = true;
    transcript_answer_clear(transcript);
    /* A client's slash command or hook ends a turn for another reason, or for none. */
    if (!cJSON_IsFalse(json_get(event, "is_error")) ||
        !(transcript->expected->wrapped || json_text_is(event, "terminal_reason", "completed"))) {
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
    if (json_text_is(event, "type", "system"))
        read_system(transcript, event);
    else if (json_text_is(event, "type", "assistant") || json_text_is(event, "type", "user"))
        read_message(transcript, event);
    else if (json_text_is(event, "type", "result"))
        read_result(transcript, event);
}

const struct stream_format format_claude_code = {.name = "claude-code", .read_event = read_event};
