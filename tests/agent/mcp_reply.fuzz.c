/* As a remote MCP server's reply. Each message is one line, however the reply is split. */
#include "agent/confined/mcp_reply.h"

#include <stdint.h>
#include <string.h>

static void keep(void *owner, const char *text, size_t size)
{
    if (memchr(text, '\n', size) || memchr(text, '\r', size))
        abort();
    buffer_append(owner, text, size);
    buffer_append_text(owner, "\n");
}

static struct buffer messages_of(const char *bytes, size_t size, size_t step, bool is_stream)
{
    struct buffer messages = {0};
    scoped(mcp_reply) struct mcp_reply reply = {keep, &messages, .is_stream = is_stream};
    for (size_t at = 0; at < size; at += step)
        mcp_reply_add(&reply, bytes + at, size - at < step ? size - at : step);
    mcp_reply_end(&reply);
    return messages;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (int is_stream = 0; is_stream <= 1; is_stream++) {
        scoped(buffer) struct buffer whole = messages_of((const char *)data, size, size, is_stream);
        scoped(buffer) struct buffer split = messages_of((const char *)data, size, 1, is_stream);
        if (whole.size != split.size ||
            memcmp(buffer_text(&whole), buffer_text(&split), whole.size) != 0)
            abort();
    }
    return 0;
}
