#include "agent/confined/summary.h"

#include "agent/confined/schema/schema.h"
#include "agent/confined/shell_call.h"
#include "base/message.h"
#include "base/text.h"

#include <string.h>

static int check_result(const struct transcript *transcript, struct error *error)
{
    const char *problem = NULL;
    if (transcript->reader.overflowed)
        problem = "printed an event too large to read";
    else if (!transcript->ended)
        problem = "ended without a result";
    else if (transcript->answer_shortened)
        problem = "gave an answer of over 4 MiB; have it write a file instead";
    else if (!transcript->answer.size)
        problem = "ended without an answer";
    return problem
               ? fail(error, REASON_RESULT_MISSING, "%s %s", transcript->expected->lane, problem)
               : 0;
}

/* Models put JSON in a Markdown code fence even when told not to. */
static const char *unfenced(struct arena *arena, const char *answer)
{
    char *text = text_trimmed(arena, answer);
    char *start = strchr(text, '\n');
    char *end = strrchr(text, '\n');
    if (!text_starts(text, "```") || start == end || !text_equal(end + 1, "```"))
        return text;
    *end = '\0';
    return text_trimmed(arena, start);
}

/* If the answer fits, gives its value, and narrows `*answer` to the text of that. */
static cJSON *check_schema(struct arena *arena, const cJSON *schema, const char **answer,
                           struct error *error)
{
    const char *text = unfenced(arena, *answer + utf8_mark_length(*answer, strlen(*answer)));
    scoped(json) cJSON *value = json_parse(text, strlen(text), JSON_STRICT, error);
    if (!value)
        error_wrap(error, REASON_RESULT_SCHEMA, "the answer is not the JSON that was asked for");
    if (!value || schema_validate(schema, value, error) < 0)
        return NULL;
    *error = (struct error){0};
    *answer = text;
    return json_take(&value);
}

static void put_finding(struct buffer *reply, const struct error *finding)
{
    message_put_number(reply, finding->reason);
    message_put_text(reply, finding->message);
}

static void put_usage_and_commands(struct buffer *reply, const struct transcript *transcript)
{
    const struct tokens *usage = &transcript->usage;
    const uint64_t numbers[] = {
        transcript->has_usage,     usage->input,  usage->cache_read,
        usage->cache_write,        usage->output, transcript->commands_truncated,
        transcript->commands.count};
    for (size_t i = 0; i < COUNT(numbers); i++)
        message_put_number(reply, numbers[i]);
    list_each (command, &transcript->commands) {
        scoped(buffer) struct buffer script = {0};
        message_put_text(reply, command->command);
        message_put_text(reply, shell_call_script(command->command, &script) ? buffer_text(&script)
                                                                             : NULL);
        message_put_number(reply, command->has_exit_code);
        message_put_number(reply, (uint64_t)command->exit_code);
    }
}

void summary_write(const struct transcript *transcript, const cJSON *schema, struct buffer *reply)
{
    scoped(arena) struct arena arena = {0};
    struct error missing = {0};
    struct error misfit = {0};
    const bool answered = check_result(transcript, &missing) == 0 && !transcript->failure.reason;
    const char *result = answered ? transcript->answer.data : NULL;
    scoped(json) cJSON *value =
        result && schema ? check_schema(&arena, schema, &result, &misfit) : NULL;

    put_finding(reply, &transcript->failure);
    put_finding(reply, &transcript->delegation);
    put_finding(reply, &transcript->identity);
    put_finding(reply, &missing);
    put_finding(reply, &misfit);
    put_usage_and_commands(reply, transcript);
    message_put_text(reply, result);
    message_put_number(reply, value != NULL);
    if (value)
        message_put_json(reply, value);
}
