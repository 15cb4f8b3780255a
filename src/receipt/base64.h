/* Standard base64 with padding, in its one canonical spelling. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

void base64_append(struct buffer *out, const void *bytes, size_t size);
/* Appends the decoded bytes. False unless encoding them gives `text` back exactly. */
bool base64_read(const char *text, struct buffer *out);
