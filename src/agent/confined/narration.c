#include "agent/confined/narration.h"

#include "agent/confined/shell_call.h"
#include "agent/protocol.h"
#include "base/text.h"

/* The text is only cut, never changed, so that the supervisor can still find what it must mask. */
static void add(struct narration *narration, enum activity_kind kind, const char *text)
{
    if (text_is_blank(text) || narration->activities.count == ACTIVITIES_MAX)
        return;
    /* Some CLIs repeat their last message as the result. */
    const struct digest before = narration->last_said;
    narration->last_said = (struct digest){0};
    if (kind == ACTIVITY_SAID)
        narration->last_said = digest_text(text);
    if (*before.hex && text_equal(before.hex, narration->last_said.hex))
        return;
    const size_t size = utf8_prefix(text, ACTIVITY_BYTES_MAX);
    struct activity activity = {kind, .truncated = text[size]};
    memcpy(activity.text, text, size);
    list_add(&narration->arena, &narration->activities, activity);
}

static void end_parts(struct narration *narration)
{
    add(narration, ACTIVITY_SAID, buffer_text(&narration->saying));
    buffer_release(&narration->saying);
}

void narration_say(struct narration *narration, const char *text)
{
    end_parts(narration);
    add(narration, ACTIVITY_SAID, text ?: "");
}

void narration_say_part(struct narration *narration, const char *text)
{
    if (text && narration->saying.size <= ACTIVITY_BYTES_MAX)
        buffer_append_text(&narration->saying, text);
}

void narration_run(struct narration *narration, const char *command)
{
    scoped(buffer) struct buffer script = {0};
    end_parts(narration);
    if (command)
        add(narration, ACTIVITY_RAN,
            shell_call_script(command, &script) ? buffer_text(&script) : command);
}

void narration_use(struct narration *narration, const char *tool, const cJSON *input)
{
    if (!tool || json_get(input, "command"))
        return;
    const char *target = NULL;
    for (const char *const *key = WORDS("pattern", "query", "url", "file_path", "filePath", "path");
         *key && !target; key++)
        target = json_get_text(input, *key);
    scoped(buffer) struct buffer text = {0};
    buffer_printf(&text, "%s%s%s", tool, target ? " " : "", target ?: "");
    end_parts(narration);
    add(narration, ACTIVITY_USED, buffer_text(&text));
}

void narration_release(struct narration *narration)
{
    arena_release(&narration->arena);
    buffer_release(&narration->saying);
}
