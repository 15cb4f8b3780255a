#include "agent/confined/summary.h"

#include "agent/confined/schema/schema.h"
#include "agent/confined/shell_call.h"
#include "base/text.h"

#include <string.h>

static int check_result(const struct transcript *transcript, struct error *error)
{
    const char *problem = NULL;
    /* A client has had its answers, of whatever size, and may have asked for none. */
    if (transcript->expected->wrapped && (transcript->ended || !transcript->has_begun))
        return 0;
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

void summary_write(const struct transcript *transcript, const cJSON *schema, struct message *reply)
{
    scoped(arena) struct arena arena = {0};
    struct summary summary = {.failure = transcript->failure,
                              .delegation = transcript->delegation,
                              .identity = transcript->identity,
                              .usage = transcript->has_usage ? &transcript->usage : NULL,
                              .commands_truncated =
                                  transcript->commands_truncated || transcript->reader.overflowed};
    list_each (reported, &transcript->commands) {
        scoped(buffer) struct buffer script = {0};
        struct command_record command = {reported->command,
                                         .has_exit_code = reported->has_exit_code,
                                         .exit_code = reported->exit_code};
        if (shell_call_script(command.command, &script))
            command.script = arena_text(&arena, buffer_text(&script));
        list_add(&arena, &summary.commands, command);
    }
    if (check_result(transcript, &summary.missing) == 0 && !transcript->failure.reason &&
        transcript->answer.size && !transcript->answer_shortened)
        summary.result = transcript->answer.data;
    scoped(json) cJSON *value = NULL;
    if (summary.result && schema)
        value = check_schema(&arena, schema, &summary.result, &summary.misfit);
    carry_summary(reply, &summary, &value);
}
