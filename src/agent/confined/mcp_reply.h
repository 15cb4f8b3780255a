/* The messages in a remote MCP server's reply: one per server-sent event, or the whole body. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

enum {
    MCP_MESSAGE_BYTES_MAX = 64 * 1024 * 1024
};

/* Where a stream can be resumed, and after how long. */
struct mcp_cursor {
    char event_id[1024]; /* of the last whole event that had one; else "" */
    unsigned long retry_ms;
};

struct mcp_reply {
    /* The text has no line break in it. */
    void (*deliver)(void *owner, const char *text, size_t size);
    void *owner;
    bool is_stream;
    struct mcp_cursor cursor;

    struct buffer id_field; /* of the event that is being read */
    bool after_return;
    struct buffer line;
    struct buffer message;
};

/* Takes pieces of any size. False once a message is too large. */
bool mcp_reply_add(struct mcp_reply *reply, const char *bytes, size_t size);
/* Delivers what is left. */
void mcp_reply_end(struct mcp_reply *reply);
void mcp_reply_release(struct mcp_reply *reply);
