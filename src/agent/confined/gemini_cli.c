/* Gemini CLI's stream-json. */
#include "agent/confined/transcript.h"
#include "base/text.h"

enum {
    LOOP_CALLS = 6, /* where the CLI's own check gives up */
};

/* Thoughts have no count of their own: they are what the total holds beyond the input. */
static void read_usage(struct transcript *transcript, const cJSON *stats)
{
    static const struct usage_names names = {"input_tokens", "cached", NULL, "total_tokens", false};
    struct tokens *usage = &transcript->usage;
    transcript->has_usage = usage_read(stats, &names, usage) && usage->output >= usage->input &&
                            usage->input >= usage->cache_read;
    usage->output -= usage->input;
    usage->input -= usage->cache_read;
}

/*
 * Stands in for the CLI's own check for loops, which is off because it asks another model and takes
 * a repetitive answer for a loop.
 */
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
    transcript_tool(transcript, json_get_text(event, "tool_name"), json_get(event, "parameters"));
    if (json_text_is(event, "tool_name", "run_shell_command"))
        transcript_command(transcript, json_get_text(event, "tool_id"),
                           json_get_text(json_get(event, "parameters"), "command"));
}

static void read_event(struct transcript *transcript, const cJSON *event)
{
    if (json_text_is(event, "type", "init")) {
        transcript_session(transcript, json_get_text(event, "session_id"));
        transcript_identity(transcript, "model", transcript->expected->model,
                            json_get_text(event, "model"));
    } else if (json_text_is(event, "type", "message") && json_text_is(event, "role", "assistant")) {
        transcript_answer_add(transcript, json_get_text(event, "content"));
        narration_say_part(&transcript->narration, json_get_text(event, "content"));
    } else if (json_text_is(event, "type", "tool_use")) {
        read_tool_use(transcript, event);
    } else if (json_text_is(event, "type", "tool_result")) {
        transcript_command_end(transcript, json_get_text(event, "tool_id"), NULL);
        transcript_answer_clear(transcript);
    } else if (json_text_is(event, "type", "error")) {
        /* Even a warning ends the work: after "Loop detected" the result claims success. */
        transcript_fail(transcript, json_get_text(event, "message"));
    } else if (json_text_is(event, "type", "result")) {
        transcript->ended = true;
        read_usage(transcript, json_get(event, "stats"));
        if (!json_text_is(event, "status", "success"))
            transcript_fail(transcript, json_get_text(json_get(event, "error"), "message"));
    }
}

const struct stream_format format_gemini_cli = {.name = "gemini-cli", .read_event = read_event};
