/* Pi's JSON events. It exits 0 whatever happens, so only they tell how a run ended. */
#include "agent/confined/transcript.h"
#include "base/text.h"

#include <stdio.h>

static const struct usage_names usage_names = {"input", "cacheRead", "cacheWrite", "output", false};

static void read_reply(struct transcript *transcript, const cJSON *message)
{
    const struct expected *expected = transcript->expected;
    transcript_identity(transcript, "model", expected->model, json_get_text(message, "model"));
    if (expected->effort)
        transcript_identity(transcript, "effort", expected->effort,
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
    transcript_tool(transcript, json_get_text(event, "toolName"), json_get(event, "args"));
    if (json_text_is(event, "toolName", "bash"))
        transcript_command(transcript, json_get_text(event, "toolCallId"),
                           json_get_text(json_get(event, "args"), "command"));
}

static void read_event(struct transcript *transcript, const cJSON *event)
{
    const cJSON *message = json_get(event, "message");
    const cJSON *result = json_get(event, "result");
    if (json_text_is(event, "type", "session")) {
        transcript_session(transcript, json_get_text(event, "id"));
    } else if (json_text_is(event, "type", "message_end") &&
               json_text_is(message, "role", "assistant")) {
        read_reply(transcript, message);
    } else if (json_text_is(event, "type", "compaction_end")) {
        transcript_usage_add(transcript, json_get(result, "usage"), &usage_names);
    } else if (json_text_is(event, "type", "tool_execution_start")) {
        read_tool_start(transcript, event);
    } else if (json_text_is(event, "type", "tool_execution_end")) {
        transcript_command_end(transcript, json_get_text(event, "toolCallId"),
                               json_get(json_get(result, "structuredContent"), "exit_code"));
    } else if (json_text_is(event, "type", "agent_settled")) {
        transcript->ended = true;
        if (json_get_flag(event, "aborted"))
            transcript_fail(transcript, "it was aborted");
        else if (transcript->trouble[0])
            transcript_fail(transcript, transcript->trouble);
    }
}

const struct stream_format format_pi = {.name = "pi", .read_event = read_event};
