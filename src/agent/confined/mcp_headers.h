/* The headers that repeat parts of a message, as the revision 2026-07-28 of MCP has them. */
#pragma once

#include "base/json.h"

#include <curl/curl.h>

/* A value that is absent, or that no header can hold, is left out. */
void mcp_header_add(struct curl_slist **lines, const char *name, const char *value);
/* Adds the message's method and subject, and the arguments that its tool marks. */
void mcp_headers_mirror(struct curl_slist **lines, const cJSON *message);
/* Keeps the schemas in a result of tools/list. Any thread may call these. */
void mcp_headers_learn(const cJSON *result);
