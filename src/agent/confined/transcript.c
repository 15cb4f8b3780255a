#include "agent/confined/transcript.h"

#include "agent/protocol.h"
#include "base/text.h"

#include <stdarg.h>
#include <string.h>

enum {
    COMMAND_BYTES_MAX = 4 * 1024 * 1024, /* of all together */
};

static void deliver(void *owner, const cJSON *event, bool shortened)
{
    struct transcript *transcript = owner;
    transcript->event_shortened = shortened;
    transcript->format->read_event(transcript, event);
}

void transcript_start(struct transcript *transcript, struct arena *arena,
                      const struct stream_format *format, const struct expected *expected)
{
    *transcript = (struct transcript){
        .arena = arena,
        .format = format,
        .expected = expected,
        .reader = {.deliver = deliver, .owner = transcript},
    };
}

void transcript_feed(struct transcript *transcript, const char *bytes, size_t size)
{
    const struct stream_format *format = transcript->format;
    if (!size)
        event_reader_finish(&transcript->reader);
    else if (format->read_bytes)
        format->read_bytes(transcript, bytes, size);
    else
        event_reader_feed(&transcript->reader, bytes, size);
    if (!size && format->finish)
        format->finish(transcript);
    if (!size || transcript->ended)
        narration_say(&transcript->narration, NULL);
}

void transcript_release(struct transcript *transcript)
{
    event_reader_release(&transcript->reader);
    buffer_release(&transcript->answer);
    narration_release(&transcript->narration);
}

/* A client reads a failure itself and may go on, so only its last turn decides. */
void transcript_begin_turn(struct transcript *transcript)
{
    transcript->has_begun = true;
    transcript->ended = false;
    if (transcript->expected->wrapped)
        transcript->failure.reason = REASON_NONE;
}

void transcript_fail(struct transcript *transcript, const char *message)
{
    if (!transcript->failure.reason)
        error_set(&transcript->failure, REASON_AGENT_ERROR, "%s failed: %.1000s",
                  transcript->expected->lane, message && *message ? message : "it gave no reason");
}

void transcript_mismatch(struct transcript *transcript, const char *format, ...)
{
    if (transcript->identity.reason)
        return;
    error_set_variadic(&transcript->identity, REASON_IDENTITY_MISMATCH, format);
}

void transcript_identity(struct transcript *transcript, const char *what, const char *expected,
                         const char *reported)
{
    if (reported && *reported) {
        if (expected && !text_equal(expected, reported))
            transcript_mismatch(transcript, "%s reported the %s %.200s, not %s",
                                transcript->expected->lane, what, reported, expected);
    } else if (!transcript->identity.reason) {
        error_set(&transcript->identity, REASON_IDENTITY_MISSING, "%s did not report its %s",
                  transcript->expected->lane, what);
    }
}

void transcript_session(struct transcript *transcript, const char *id)
{
    if (id && !session_id_valid(id))
        id = NULL;
    if (transcript->expected->wrapped) {
        if (id && !text_equal(id, transcript->session_id))
            transcript->session_id = arena_text(transcript->arena, id);
        return;
    }
    transcript_identity(
        transcript, "session",
        transcript->session_id ? transcript->session_id : transcript->expected->resume, id);
    if (!transcript->session_id)
        transcript->session_id = arena_text(transcript->arena, id);
}

void transcript_delegation(struct transcript *transcript, const char *tool)
{
    if (!transcript->delegation.reason)
        error_set(&transcript->delegation, REASON_DELEGATION_ATTEMPTED, DELEGATION_FORMAT,
                  tool ? tool : "a subagent");
}

void transcript_tool(struct transcript *transcript, const char *tool, const cJSON *input)
{
    if (input)
        narration_use(&transcript->narration, tool, input);
    if (tool && tool_among(tool, transcript->expected->delegating_tools))
        transcript_delegation(transcript, tool);
}

static struct open_command *find_open(struct transcript *transcript, const char *call)
{
    const struct digest digest = digest_text(call);
    for (size_t i = 0; i < transcript->open_count; i++)
        if (text_equal(transcript->open[i].call.hex, digest.hex))
            return &transcript->open[i];
    return NULL;
}

static void forget_open(struct transcript *transcript, struct open_command *open)
{
    const struct open_command *last = &transcript->open[--transcript->open_count];
    memmove(open, open + 1, (size_t)(last - open) * sizeof *open);
}

void transcript_command(struct transcript *transcript, const char *call, const char *command)
{
    if (!command || find_open(transcript, call))
        return;
    narration_run(&transcript->narration, command);
    const size_t size = strlen(command);
    if (transcript->commands.count == COMMANDS_MAX ||
        size > COMMAND_BYTES_MAX - transcript->command_bytes) {
        transcript->commands_truncated = true;
        return;
    }
    transcript->command_bytes += size;
    if (transcript->open_count == COUNT(transcript->open))
        forget_open(transcript, transcript->open);
    transcript->open[transcript->open_count++] =
        (struct open_command){digest_text(call), transcript->commands.count};
    list_add(transcript->arena, &transcript->commands,
             (struct reported_command){.command = arena_text(transcript->arena, command)});
}

void transcript_command_end(struct transcript *transcript, const char *call, const cJSON *exit_code)
{
    struct open_command *open = find_open(transcript, call);
    if (!open)
        return;
    struct reported_command *command = &transcript->commands.items[open->index];
    command->has_exit_code = cJSON_IsNumber(exit_code);
    command->exit_code = command->has_exit_code ? exit_code->valueint : 0;
    forget_open(transcript, open);
}

void transcript_answer_clear(struct transcript *transcript)
{
    buffer_consume(&transcript->answer, transcript->answer.size);
    transcript->answer_shortened = false;
}

void transcript_answer_add(struct transcript *transcript, const char *text)
{
    if (!text)
        return;
    if (transcript->event_shortened || transcript->answer.size + strlen(text) > EVENT_WHOLE_BYTES)
        transcript->answer_shortened = true;
    else
        buffer_append_text(&transcript->answer, text);
}

void transcript_answer_blocks(struct transcript *transcript, const cJSON *content)
{
    const cJSON *block;
    transcript_answer_clear(transcript);
    cJSON_ArrayForEach (block, content)
        if (json_text_is(block, "type", "text"))
            transcript_answer_add(transcript, json_get_text(block, "text"));
    narration_say(&transcript->narration, transcript->answer.data);
}

static bool read_optional_count(const cJSON *usage, const char *name, uint64_t *count)
{
    const cJSON *value = name ? json_get(usage, name) : NULL;
    return !value || cJSON_IsNull(value) || json_as_count(value, count);
}

bool usage_read(const cJSON *usage, const struct usage_names *names, struct tokens *tokens)
{
    *tokens = (struct tokens){0};
    if (!json_get_count(usage, names->input, &tokens->input) ||
        !json_get_count(usage, names->output, &tokens->output) ||
        !read_optional_count(usage, names->cache_read, &tokens->cache_read) ||
        !read_optional_count(usage, names->cache_write, &tokens->cache_write))
        return false;
    const uint64_t cached =
        names->input_includes_cache ? tokens->cache_read + tokens->cache_write : 0;
    if (tokens->input < cached)
        return false;
    tokens->input -= cached;
    return true;
}

void transcript_usage_add(struct transcript *transcript, const cJSON *usage,
                          const struct usage_names *names)
{
    struct tokens tokens;
    if (usage_read(usage, names, &tokens)) {
        tokens_add(&transcript->usage, &tokens);
        transcript->has_usage = true;
    }
}
