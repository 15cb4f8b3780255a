/* Every lane must read a CLI's stream the same, whole or byte by byte. So must its saved logs. */
#include "base/text.h"
#include "lanes/lane.h"

static const struct agent agent = {.model = "m", .effort = "high"};

static void read_as_log(void *owner, const cJSON *entry, bool shortened)
{
    struct transcript *transcript = owner;
    (void)shortened;
    if (transcript->lane->read_earlier)
        transcript->lane->read_earlier(transcript, entry);
    if (transcript->lane->read_saved)
        transcript->lane->read_saved(transcript, entry);
}

static struct digest read_in_steps(const struct lane *lane, const char *bytes, size_t size,
                                   size_t step)
{
    scoped(arena) struct arena arena = {0};
    struct agent_record record = {.model = agent.model};
    scoped(transcript) struct transcript transcript;
    scoped(event_reader) struct event_reader log = {.deliver = read_as_log, .owner = &transcript};
    transcript_start(&transcript, &arena, lane, &agent, &record);
    event_reader_feed(&log, bytes, size);
    for (size_t at = 0; at < size; at += step)
        event_reader_feed(&transcript.reader, bytes + at, step);
    event_reader_finish(&transcript.reader);
    if (record.session_id && strpbrk(record.session_id, "/. "))
        abort();

    struct hasher hasher;
    hasher_start(&hasher);
    hasher_add(&hasher, &transcript.usage, sizeof transcript.usage);
    hasher_add_text(&hasher, buffer_text(&transcript.answer));
    hasher_add_text(&hasher, transcript.failure.message);
    hasher_add_text(&hasher, transcript_current_command(&transcript));
    list_each (command, &record.commands)
        hasher_add_text(&hasher, command->command);
    return hasher_finish(&hasher);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (const struct lane *const *lane = lanes; *lane; lane++)
        if (!text_equal(read_in_steps(*lane, (const char *)data, size, size).hex,
                        read_in_steps(*lane, (const char *)data, size, 1).hex))
            abort();
    return 0;
}
