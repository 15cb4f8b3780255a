#include "agent/confined/mcp_reply.h"

#include "base/text.h"

#include <stdio.h>

#define DATA_FIELD "data:"
#define ID_FIELD "id:"
#define RETRY_FIELD "retry:"

static void deliver(struct mcp_reply *reply)
{
    if (reply->message.size)
        reply->deliver(reply->owner, reply->message.data, reply->message.size);
    buffer_consume(&reply->message, reply->message.size);
}

static void end_event(struct mcp_reply *reply)
{
    struct buffer *field = &reply->id_field;
    deliver(reply);
    if (!field->size)
        return;
    const char *id = field->data + strlen(ID_FIELD);
    id += *id == ' ';
    const size_t room = sizeof reply->cursor.event_id;
    (void)snprintf(reply->cursor.event_id, room, "%s", strlen(id) < room ? id : "");
    buffer_consume(field, field->size);
}

static void read_retry(struct mcp_reply *reply, const char *value)
{
    value += *value == ' ';
    if (*value && !value[strspn(value, "0123456789")])
        reply->cursor.retry_ms = strtoul(value, NULL, 10);
}

/* In JSON a line break can only be a blank between values, so lines are simply joined. */
static void end_line(struct mcp_reply *reply)
{
    struct buffer *line = &reply->line;
    const char *text = buffer_text(line);
    if (!reply->is_stream) {
        buffer_append(&reply->message, text, line->size);
    } else if (!line->size) {
        end_event(reply);
    } else if (text_starts(text, DATA_FIELD)) {
        buffer_append(&reply->message, text + strlen(DATA_FIELD), line->size - strlen(DATA_FIELD));
    } else if (text_starts(text, ID_FIELD)) {
        buffer_consume(&reply->id_field, reply->id_field.size);
        buffer_append_text(&reply->id_field, text);
    } else if (text_starts(text, RETRY_FIELD)) {
        read_retry(reply, text + strlen(RETRY_FIELD));
    }
    buffer_consume(line, line->size);
}

bool mcp_reply_add(struct mcp_reply *reply, const char *bytes, size_t size)
{
    for (const char *at = bytes; at < bytes + size; at++) {
        if (*at != '\r' && *at != '\n')
            buffer_append(&reply->line, at, 1);
        else if (*at == '\r' || !reply->after_return)
            end_line(reply);
        reply->after_return = *at == '\r';
    }
    return reply->line.size + reply->message.size <= MCP_MESSAGE_BYTES_MAX;
}

void mcp_reply_end(struct mcp_reply *reply)
{
    /* An event that was cut short must be sent again, so its id does not count. */
    buffer_consume(&reply->id_field, reply->id_field.size);
    end_line(reply);
    deliver(reply);
}

void mcp_reply_release(struct mcp_reply *reply)
{
    buffer_release(&reply->id_field);
    buffer_release(&reply->line);
    buffer_release(&reply->message);
}
