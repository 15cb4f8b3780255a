#include "network/confined/apis/events.h"

#include <string.h>

#define DATA_FIELD "data:"

static void add_text(struct events *events, const char *bytes, size_t size)
{
    if (events->text.size <= EVENT_BYTES_MAX)
        truncate_strings(&events->truncator, &events->text, bytes, size);
}

static void emit(struct events *events)
{
    if (events->text.size > EVENT_BYTES_MAX)
        events->lost = true;
    else if (events->text.size)
        events->emit(events->owner, events->text.data, events->text.size);
    events->text.size = 0;
    events->truncator = (struct truncator){0};
}

static bool ends_line(char byte)
{
    return byte == '\r' || byte == '\n';
}

static void end_line(struct events *events)
{
    if (events->state == EVENTS_DATA)
        add_text(events, "\n", 1);
    else if (events->state == EVENTS_FIELD && !events->field_length)
        emit(events);
    events->state = EVENTS_FIELD;
    events->field_length = 0;
}

/* Takes at least one byte, and returns the first that it did not take. */
static const char *add_to_stream(struct events *events, const char *at, const char *end)
{
    const bool second_half = events->after_return && *at == '\n';
    const char *next = at + 1;
    events->after_return = *at == '\r';
    if (ends_line(*at)) {
        if (!second_half)
            end_line(events);
    } else if (events->state == EVENTS_DATA) {
        while (next < end && !ends_line(*next))
            next++;
        add_text(events, at, (size_t)(next - at));
    } else if (events->state == EVENTS_FIELD) {
        if (*at != DATA_FIELD[events->field_length++])
            events->state = EVENTS_OTHER;
        else if (events->field_length == strlen(DATA_FIELD))
            events->state = EVENTS_DATA;
    }
    return next;
}

static const char *add_to_frames(struct events *events, const char *at, const char *end)
{
    scoped(buffer) struct buffer event = {0};
    const char *next = aws_frames_add(&events->frames, at, end, &event);
    events->lost |= events->frames.broken;
    add_text(events, buffer_text(&event), event.size);
    emit(events);
    return next;
}

/* The first byte tells the forms apart: servers are careless with Content-Type. */
void events_add(struct events *events, const char *bytes, size_t size)
{
    static const char blank_or_mark[] = " \t\r\n\xef\xbb\xbf";
    const char *at = bytes;
    const char *end = bytes + size;
    while (at < end && events->state == EVENTS_START) {
        if (memchr(blank_or_mark, *at, sizeof blank_or_mark - 1))
            at++;
        else
            events->state = *at == '{' || *at == '[' ? EVENTS_PLAIN
                            : *at                    ? EVENTS_FIELD
                                                     : EVENTS_FRAMES;
    }
    if (events->state == EVENTS_PLAIN)
        add_text(events, at, (size_t)(end - at));
    else
        while (at < end)
            at = (events->state == EVENTS_FRAMES ? add_to_frames : add_to_stream)(events, at, end);
}

void events_end(struct events *events)
{
    emit(events);
}

void events_release(struct events *events)
{
    buffer_release(&events->text);
    aws_frames_release(&events->frames);
}
