#include "lanes/transcript.h"

#include "base/text.h"
#include "lanes/lane.h"

enum {
    COMMANDS_MAX = 10000,
    COMMAND_BYTES_MAX = 4 * 1024 * 1024, /* of all together */
};

static void deliver(void *owner, const cJSON *event, bool shortened)
{
    struct transcript *transcript = owner;
    transcript->event_shortened = shortened;
    transcript->lane->read_event(transcript, event);
}

void transcript_start(struct transcript *transcript, struct arena *arena, const struct lane *lane,
                      const struct agent *agent, struct agent_record *record)
{
    *transcript = (struct transcript){
        .arena = arena,
        .lane = lane,
        .agent = agent,
        .record = record,
        .reader = {.deliver = deliver, .owner = transcript},
    };
}

void transcript_release(struct transcript *transcript)
{
    event_reader_release(&transcript->reader);
    buffer_release(&transcript->answer);
}

bool event_is(const cJSON *event, const char *key, const char *value)
{
    return text_equal(json_get_text(event, key), value);
}

void transcript_fail(struct transcript *transcript, const char *message)
{
    if (!transcript->failure.reason)
        error_set(&transcript->failure, REASON_AGENT_ERROR, "%s failed: %.1000s",
                  transcript->lane->name, message && *message ? message : "it gave no reason");
}

void transcript_mismatch(struct transcript *transcript, const char *format, ...)
{
    if (transcript->identity.reason)
        return;
    va_list arguments;
    va_start(arguments, format);
    error_vset(&transcript->identity, REASON_IDENTITY_MISMATCH, format, arguments);
    va_end(arguments);
}

void transcript_identity(struct transcript *transcript, const char *what, const char *expected,
                         const char *reported)
{
    if (reported && *reported) {
        if (expected && !text_equal(expected, reported))
            transcript_mismatch(transcript, "%s reported the %s %.200s, not %s",
                                transcript->lane->name, what, reported, expected);
    } else if (!transcript->identity.reason) {
        error_set(&transcript->identity, REASON_IDENTITY_MISSING, "%s did not report its %s",
                  transcript->lane->name, what);
    }
}

void transcript_session(struct transcript *transcript, const char *id)
{
    struct agent_record *record = transcript->record;
    if (id && !session_id_valid(id))
        id = NULL;
    transcript_identity(transcript, "session",
                        record->session_id ? record->session_id : transcript->agent->resume, id);
    if (!record->session_id)
        record->session_id = arena_text(transcript->arena, id);
}

void transcript_delegation(struct transcript *transcript, const char *tool)
{
    if (!transcript->delegation.reason)
        error_set(&transcript->delegation, REASON_DELEGATION_ATTEMPTED,
                  "the agent tried to hand work to another agent (%.200s); give each agent a run "
                  "of its own",
                  tool ? tool : "a subagent");
}

void transcript_tool(struct transcript *transcript, const char *tool)
{
    if (tool && lane_tool_delegates(transcript->lane, tool))
        transcript_delegation(transcript, tool);
}

static struct digest call_digest(const char *call)
{
    return digest_bytes(call, call ? strlen(call) : 0);
}

static struct open_command *find_open(struct transcript *transcript, const char *call)
{
    const struct digest digest = call_digest(call);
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
    struct agent_record *record = transcript->record;
    if (!command || find_open(transcript, call))
        return;
    const size_t size = strlen(command);
    if (record->commands.count == COMMANDS_MAX ||
        size > COMMAND_BYTES_MAX - transcript->command_bytes) {
        record->commands_truncated = true;
        return;
    }
    transcript->command_bytes += size;
    if (transcript->open_count == COUNT(transcript->open))
        forget_open(transcript, transcript->open);
    transcript->open[transcript->open_count++] =
        (struct open_command){call_digest(call), record->commands.count};
    list_add(transcript->arena, &record->commands,
             (struct command_record){.command = arena_text(transcript->arena, command)});
}

void transcript_command_end(struct transcript *transcript, const char *call, const cJSON *exit_code)
{
    struct open_command *open = find_open(transcript, call);
    if (!open)
        return;
    struct command_record *command = &transcript->record->commands.items[open->index];
    command->has_exit_code = cJSON_IsNumber(exit_code);
    command->exit_code = command->has_exit_code ? exit_code->valueint : 0;
    forget_open(transcript, open);
}

const char *transcript_current_command(const struct transcript *transcript)
{
    if (!transcript->open_count)
        return NULL;
    const size_t index = transcript->open[transcript->open_count - 1].index;
    return transcript->record->commands.items[index].command;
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
        if (event_is(block, "type", "text"))
            transcript_answer_add(transcript, json_get_text(block, "text"));
}

static bool read_optional_count(const cJSON *usage, const char *name, uint64_t *count)
{
    const cJSON *value = name ? json_get(usage, name) : NULL;
    return !value || cJSON_IsNull(value) || json_as_count(value, count);
}

bool usage_read(const cJSON *usage, const struct usage_names *names, struct tokens *tokens)
{
    *tokens = (struct tokens){0};
    return json_get_count(usage, names->input, &tokens->input) &&
           json_get_count(usage, names->output, &tokens->output) &&
           read_optional_count(usage, names->cache_read, &tokens->cache_read) &&
           read_optional_count(usage, names->cache_write, &tokens->cache_write);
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
