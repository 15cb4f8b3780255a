/* Every lane must read a CLI's stream the same, whole or byte by byte. So must its saved logs. */
#include "agent/confined/formats.h"
#include "base/text.h"

static struct expected expected = {.lane = "lane", .model = "m", .effort = "high"};
/* Every kind of rule, on the members that the seeds have. */
static const char rules[] =
    "[{'session': '/session_id', 'model': '/model', 'match': {'/subtype': 'init'}},"
    "{'each': '/message/content', 'tool': '/name', 'command': '/input/command', 'exit_code': '/id',"
    "'answer_part': '/text'}, {'match': {'/type': 'result'}, 'answer': '/result', 'end': true,"
    "'usage': {'input': ['/usage/inputTokens'], 'cache_read': '/usage/cacheReadTokens',"
    "'output': '/usage/outputTokens', 'input_includes_cache': true}},"
    "{'unless': {'/error': null}, 'error': ['/error/message', '']}]";

static void read_as_log(void *owner, const cJSON *entry, bool shortened)
{
    struct transcript *transcript = owner;
    (void)shortened;
    if (transcript->format->read_earlier)
        transcript->format->read_earlier(transcript, entry);
    if (transcript->format->read_saved)
        transcript->format->read_saved(transcript, entry);
}

static struct digest read_in_steps(const struct stream_format *format, const char *bytes,
                                   size_t size, size_t step)
{
    scoped(arena) struct arena arena = {0};

    scoped(transcript) struct transcript transcript;
    scoped(event_reader) struct event_reader log = {.deliver = read_as_log, .owner = &transcript};
    transcript_start(&transcript, &arena, format, &expected);
    event_reader_feed(&log, bytes, size);
    for (size_t at = 0; at < size; at += step)
        transcript_feed(&transcript, bytes + at, step);
    transcript_feed(&transcript, NULL, 0);
    if (transcript.session_id && strpbrk(transcript.session_id, "/. "))
        abort();

    struct hasher hasher;
    hasher_start(&hasher);
    hasher_add(&hasher, &transcript.usage, sizeof transcript.usage);
    hasher_add_text(&hasher, buffer_text(&transcript.answer));
    hasher_add_text(&hasher, transcript.failure.message);
    list_each (activity, &transcript.narration.activities)
        if (activity->kind != ACTIVITY_SAID)
            hasher_add_text(&hasher, activity->text);
    list_each (command, &transcript.commands)
        hasher_add_text(&hasher, command->command);
    return hasher_finish(&hasher);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    scoped(arena) struct arena arena = {0};
    if (!expected.rules)
        expected.rules = cJSON_Parse(text_replace(&arena, rules, "'", "\""));
    expected.wrapped = size % 2;
    for (const struct stream_format *const *format = stream_formats; *format; format++)
        if (!text_equal(read_in_steps(*format, (const char *)data, size, size).hex,
                        read_in_steps(*format, (const char *)data, size, 1).hex))
            abort();
    return 0;
}
