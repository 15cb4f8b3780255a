/*
 * Splits a reply, in pieces of any size, into JSON texts: one for each server-sent event or frame
 * of Bedrock's, or the whole of a plain body. Long strings are cut short, so an event of any length
 * fits in memory.
 */
#pragma once

#include "network/confined/apis/aws_frames.h"
#include "network/confined/apis/truncate_strings.h"

enum {
    EVENT_BYTES_MAX = 16 * 1024 * 1024
};

enum events_state {
    EVENTS_START,
    EVENTS_PLAIN,
    EVENTS_FRAMES,
    EVENTS_FIELD, /* in a line's field name */
    EVENTS_DATA,
    EVENTS_OTHER, /* in a line that is not data */
};

struct events {
    void (*emit)(void *owner, const char *text, size_t size);
    void *owner;
    bool lost; /* an event was damaged, or too large even with its strings cut */

    enum events_state state;
    size_t field_length;
    bool after_return;
    struct truncator truncator;
    struct buffer text;
    struct aws_frames frames;
};

void events_add(struct events *events, const char *bytes, size_t size);
/* Emits what is left: a plain body, or an event that lacks its empty line. */
void events_end(struct events *events);
void events_release(struct events *events);
