/* A CLI that prints its answer and nothing else. */
#include "base/text.h"
#include "agent/confined/transcript.h"

static void read_bytes(struct transcript *transcript, const char *bytes, size_t size)
{
    if (transcript->answer.size + size > EVENT_WHOLE_BYTES)
        transcript->answer_shortened = true;
    else
        buffer_append(&transcript->answer, bytes, size);
}

/* The answer is handed on as a string, which a NUL would cut short. */
static void finish(struct transcript *transcript)
{
    const struct buffer *answer = &transcript->answer;
    transcript->ended = true;
    narration_say(&transcript->narration, answer->data);
    if (strlen(buffer_text(answer)) != answer->size)
        transcript_fail(transcript, "its answer holds a NUL, so it is not text");
}

const struct stream_format format_text = {
    .name = "text", .read_bytes = read_bytes, .finish = finish};
