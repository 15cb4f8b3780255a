/* What contracts, boundary files, ceilings, policies and lane files have in common. */
#pragma once

#include "base/json.h"

enum {
    DOCUMENT_BYTES_MAX = 1024 * 1024
};

struct named_text {
    const char *name;
    const char *text;
};

struct named_texts LIST(struct named_text);

/* Reads a document's bytes, from stdin for "-". Too many of them are invalid_contract. */
int document_read(const char *path, struct buffer *bytes, struct error *error);
