/*
 * Splits a stream into lines of JSON, in bounded memory. A line that is too large is shortened as
 * it arrives, and stays valid: strings lose their ends, arrays their later items, and deep objects
 * their later members. The outer members, which say what an event is, all remain.
 */
#pragma once

#include "base/json.h"

enum {
    EVENT_WHOLE_BYTES = 4 * 1024 * 1024, /* a line within both WHOLE bounds stays as it is */
    EVENT_WHOLE_VALUES = 100000,
    EVENT_DEPTH_MAX = 128,
};

struct event_line {
    bool ignored; /* it is no JSON object, or not even its outline fits */
    bool shortened;
    bool in_string;
    bool clipping;      /* the rest of this string is dropped */
    int escape_left;    /* bytes left of an escape; -1 just after its backslash */
    size_t string_size; /* of the string under way */
    size_t values;
    size_t depth;
    size_t dropped_from; /* the depth of the container whose rest is dropped, or 0 */
    char openers[EVENT_DEPTH_MAX + 1];
};

struct event_reader {
    void (*deliver)(void *owner, const cJSON *event, bool shortened);
    void *owner;
    bool overflowed; /* an event was lost */
    struct buffer kept;
    struct event_line line;
};

/* Lines that are not JSON objects are passed over. */
void event_reader_feed(struct event_reader *reader, const char *bytes, size_t size);
/* Takes a last line that has no newline. */
void event_reader_finish(struct event_reader *reader);
void event_reader_release(struct event_reader *reader);
