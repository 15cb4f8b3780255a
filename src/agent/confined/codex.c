/* Codex's JSON events, and its saved thread. */
#include "agent/confined/codex_server.h"
#include "base/text.h"

static const struct usage_names names = {"input_tokens", "cached_input_tokens",
                                         "cache_write_input_tokens", "output_tokens", true};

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
    transcript->has_usage = usage_read(json_get(event, "usage"), &names, usage) &&
                            subtract(&usage->input, earlier->input) &&
                            subtract(&usage->cache_read, earlier->cache_read) &&
                            subtract(&usage->cache_write, earlier->cache_write) &&
                            subtract(&usage->output, earlier->output);
}

static void read_item(struct transcript *transcript, const cJSON *item, bool completed)
{
    const char *id = json_get_text(item, "id");
    const char *message = json_get_text(item, "message");
    if (json_text_is(item, "type", "command_execution")) {
        transcript_command(transcript, id, json_get_text(item, "command"));
        if (completed)
            transcript_command_end(transcript, id, json_get(item, "exit_code"));
        else
            transcript_answer_clear(transcript);
    } else if (json_text_is(item, "type", "file_change")) {
        const cJSON *change;
        cJSON_ArrayForEach (change, (completed ? json_get(item, "changes") : NULL))
            narration_use(&transcript->narration, "apply_patch", change);
        transcript_answer_clear(transcript);
    } else if (json_text_is(item, "type", "mcp_tool_call") && !completed) {
        narration_use(&transcript->narration, json_get_text(item, "tool"),
                      json_get(item, "arguments"));
    } else if (json_text_is(item, "type", "agent_message") && completed) {
        transcript_answer_clear(transcript);
        transcript_answer_add(transcript, json_get_text(item, "text"));
        narration_say(&transcript->narration, json_get_text(item, "text"));
    } else if (json_text_is(item, "type", "collab_tool_call")) {
        transcript_delegation(transcript, json_get_text(item, "tool"));
    } else if (message && text_starts(message, "model rerouted")) {
        transcript_mismatch(transcript, "the provider answered with another model: %.300s",
                            message);
    }
}

static void read_event(struct transcript *transcript, const cJSON *event)
{
    if (json_text_is(event, "type", "thread.started")) {
        transcript_begin_turn(transcript);
        transcript_session(transcript, json_get_text(event, "thread_id"));
    } else if (json_text_is(event, "type", "item.started")) {
        read_item(transcript, json_get(event, "item"), false);
    } else if (json_text_is(event, "type", "item.completed")) {
        read_item(transcript, json_get(event, "item"), true);
    } else if (json_text_is(event, "type", "turn.completed")) {
        transcript->ended = true;
        read_total(transcript, event);
    } else if (json_text_is(event, "type", "turn.failed")) {
        transcript->ended = true;
        transcript_fail(transcript, json_get_text(json_get(event, "error"), "message"));
    } else if (transcript->expected->wrapped) {
        codex_server_read(transcript, event);
    }
}

static void read_earlier(struct transcript *transcript, const cJSON *entry)
{
    struct tokens total;
    const cJSON *payload = json_get(entry, "payload");
    if (json_text_is(payload, "type", "token_count") &&
        usage_read(json_at(payload, "/info/total_token_usage"), &names, &total))
        transcript->earlier_usage = total;
}

/* A script that calls a tool which is off just throws, and only the saved thread shows it. */
static void read_saved(struct transcript *transcript, const cJSON *entry)
{
    const cJSON *payload = json_get(entry, "payload");
    if (!json_text_is(payload, "type", "custom_tool_call_output"))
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

const struct stream_format format_codex = {.name = "codex",
                                           .read_event = read_event,
                                           .read_earlier = read_earlier,
                                           .read_saved = read_saved};
