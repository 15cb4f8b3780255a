/* Cursor's stream-json. */
#include "agent/confined/transcript.h"
#include "base/text.h"

/* The model is a display name that cannot be matched to an id, but "Auto" means any model. */
static void read_init(struct transcript *transcript, const cJSON *event)
{
    transcript_session(transcript, json_get_text(event, "session_id"));
    transcript_identity(transcript, "model", NULL, json_get_text(event, "model"));
    if (json_text_is(event, "model", "Auto") && transcript->expected->model &&
        strcasecmp(transcript->expected->model, "auto") != 0)
        transcript_mismatch(transcript, "cursor chose a model itself, in place of %s",
                            transcript->expected->model);
}

static void read_tool_call(struct transcript *transcript, const cJSON *event)
{
    const char *id = json_get_text(event, "call_id");
    const cJSON *call = json_get(event, "tool_call");
    if (json_get(call, "taskToolCall"))
        transcript_delegation(transcript, "Task");
    transcript_tool(transcript, json_get_text(json_get(call, "function"), "name"), NULL);

    const cJSON *shell = json_get(call, "shellToolCall");
    transcript_command(transcript, id, json_get_text(json_get(shell, "args"), "command"));
    if (json_text_is(event, "subtype", "completed")) {
        const cJSON *result = json_get(shell, "result");
        const cJSON *success = json_get(result, "success");
        transcript_command_end(
            transcript, id, json_get(success ? success : json_get(result, "failure"), "exitCode"));
    } else {
        /* Its first member is named for the tool, as in readToolCall. */
        const cJSON *tool = call ? call->child : NULL;
        if (tool)
            narration_use(&transcript->narration, tool->string, json_get(tool, "args"));
        transcript_answer_clear(transcript);
    }
}

static void read_result(struct transcript *transcript, const cJSON *event)
{
    static const struct usage_names names = {"inputTokens", "cacheReadTokens", "cacheWriteTokens",
                                             "outputTokens", false};
    /* The gateway does not meter this lane, so a second result must not replace the first. */
    if (transcript->ended) {
        transcript_fail(transcript, "its stream has more than one result");
        return;
    }
    transcript->ended = true;
    if (json_get(event, "session_id"))
        transcript_session(transcript, json_get_text(event, "session_id"));
    transcript_usage_add(transcript, json_get(event, "usage"), &names);
    if (json_get_flag(event, "is_error") || !json_text_is(event, "subtype", "success"))
        transcript_fail(transcript, json_get_text(event, "result"));
}

static void read_event(struct transcript *transcript, const cJSON *event)
{
    if (json_text_is(event, "type", "system") && json_text_is(event, "subtype", "init"))
        read_init(transcript, event);
    else if (json_text_is(event, "type", "assistant") && !transcript->ended)
        transcript_answer_blocks(transcript, json_get(json_get(event, "message"), "content"));
    else if (json_text_is(event, "type", "tool_call"))
        read_tool_call(transcript, event);
    else if (json_text_is(event, "type", "result"))
        read_result(transcript, event);
}

const struct stream_format format_cursor = {.name = "cursor", .read_event = read_event};
