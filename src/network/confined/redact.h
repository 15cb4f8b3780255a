/* Overwrites a secret with asterisks, or another text, in bytes that arrive in pieces. */
#pragma once

#include "base/buffer.h"
#include "network/confined/headers.h"

#include <stdbool.h>

struct redactor {
    const char *secret;      /* NULL hides nothing */
    const char *replacement; /* NULL for as many asterisks */
    struct buffer held;
    size_t safe; /* how much of `held` cannot be the start of the secret */
};

void redactor_add(struct redactor *redactor, const char *bytes, size_t size);
/* No more will come, so nothing need be held back. */
void redactor_end(struct redactor *redactor);
/* Takes what is safe to pass on, which may be nothing. */
size_t redactor_take(struct redactor *redactor, char *out, size_t room);
void redactor_release(struct redactor *redactor);

/* Adds each form in which a reply might quote the secret, which may be NULL. */
void secrets_add(struct arena *arena, struct strings *secrets, const char *secret);
/* Leaves out a header whose name quotes a secret. */
struct headers headers_redacted(struct arena *arena, const struct headers *headers,
                                const struct strings *secrets);

/* A body that goes through one redactor after another. */
struct reply_filter {
    struct LIST(struct redactor) stages;
    bool ended;
};

/* Adds a stage for each secret. No other stage may be added afterwards. */
void reply_filter_hide(struct reply_filter *filter, struct arena *arena,
                       const struct strings *secrets);
/* A `size` of 0 ends the body. */
void reply_filter_add(struct reply_filter *filter, const char *bytes, size_t size);
/* Takes what is ready, which may be nothing. */
size_t reply_filter_take(struct reply_filter *filter, char *out, size_t room);
void reply_filter_release(struct reply_filter *filter);
