#include "net/events.h"

#include <string.h>

#define DATA_FIELD "data:"

/* Follows JSON's quoting just far enough to cut a string between two characters. */
static bool is_kept(struct events *events, char byte)
{
    if (!events->in_string) {
        events->in_string = byte == '"';
        events->string_length = 0;
        events->dropping = false;
        return true;
    }
    if (events->escape_left) {
        events->escape_left = events->escape_left > 0 ? events->escape_left - 1
                              : byte == 'u'           ? 4
                                                      : 0;
    } else if (byte == '"') {
        events->in_string = false;
        return true;
    } else {
        events->dropping = events->string_length >= EVENT_STRING_BYTES_MAX;
        events->escape_left = byte == '\\' ? -1 : 0;
    }
    events->string_length++;
    return !events->dropping;
}

static void add_text(struct events *events, char byte)
{
    if (is_kept(events, byte) && events->text.size <= EVENT_BYTES_MAX)
        buffer_append(&events->text, &byte, 1);
}

static void emit(struct events *events)
{
    if (events->text.size > EVENT_BYTES_MAX)
        events->lost = true;
    else if (events->text.size)
        events->emit(events->owner, events->text.data, events->text.size);
    events->text.size = 0;
    events->in_string = false;
    events->escape_left = 0;
}

static void add_to_stream(struct events *events, char byte)
{
    const bool second_half = events->after_return && byte == '\n';
    events->after_return = byte == '\r';
    if (second_half)
        return;

    if (byte == '\r' || byte == '\n') {
        if (events->state == EVENTS_DATA)
            add_text(events, '\n');
        else if (events->state == EVENTS_FIELD && !events->field_length)
            emit(events);
        events->state = EVENTS_FIELD;
        events->field_length = 0;
    } else if (events->state == EVENTS_DATA) {
        add_text(events, byte);
    } else if (events->state == EVENTS_FIELD) {
        if (byte != DATA_FIELD[events->field_length++])
            events->state = EVENTS_OTHER;
        else if (events->field_length == strlen(DATA_FIELD))
            events->state = EVENTS_DATA;
    }
}

/* The first byte tells the two forms apart: servers are careless with Content-Type. */
void events_add(struct events *events, const char *bytes, size_t size)
{
    static const char blank_or_mark[] = " \t\r\n\xef\xbb\xbf";
    for (const char *at = bytes; at < bytes + size; at++) {
        if (events->state == EVENTS_START) {
            if (memchr(blank_or_mark, *at, sizeof blank_or_mark - 1))
                continue;
            events->state = *at == '{' || *at == '[' ? EVENTS_PLAIN : EVENTS_FIELD;
        }
        (events->state == EVENTS_PLAIN ? add_text : add_to_stream)(events, *at);
    }
}

void events_end(struct events *events)
{
    emit(events);
}

void events_release(struct events *events)
{
    buffer_release(&events->text);
}
