/* One message to a remote MCP server, by the Streamable HTTP transport. */
#pragma once

#include "base/json.h"

#include <stdatomic.h>

/* What the server chose at `initialize`. Each is "" until then, and with a stateless server. */
struct mcp_session {
    char id[1024];
    char version[64];
};

struct mcp_post {
    const char *url;
    const char *text;
    const cJSON *message;         /* `text`, parsed */
    struct mcp_session session;   /* the reply may change it */
    bool silent;                  /* its answer is not for the client */
    const atomic_bool *cancelled; /* or NULL. Once it is true, the reply's stream is closed. */

    long status; /* of the reply to the POST; 0 if there was none */
    bool answered;
    char fault[320]; /* why it was not answered */
};

static inline bool mcp_is_request(const cJSON *message)
{
    return json_get(message, "method") && json_get(message, "id");
}

/*
 * Writes each message of the reply to stdout, as a line, and resumes a stream that ends too soon.
 * It blocks its thread.
 */
void mcp_post_send(struct mcp_post *post);
/* Any thread may call it. */
void mcp_write_line(const char *text, size_t size);
