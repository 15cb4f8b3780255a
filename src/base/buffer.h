/* A growing run of bytes. Once anything is appended, a NUL follows the last byte. */
#pragma once

#include "base/scoped.h"

#include <stddef.h>

struct buffer {
    char *data;
    size_t size;
    size_t capacity;
};

/* Returns room for `size` more bytes; buffer_commit counts those that were used. */
char *buffer_reserve(struct buffer *buffer, size_t size);
void buffer_commit(struct buffer *buffer, size_t size);
void buffer_append(struct buffer *buffer, const void *bytes, size_t size);
void buffer_append_text(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF(2, 3);
/* Removes the first `size` bytes. */
void buffer_consume(struct buffer *buffer, size_t size);
/* The bytes as a C string, which is "" for an empty buffer and never NULL. */
const char *buffer_text(const struct buffer *buffer);
void buffer_release(struct buffer *buffer);
/* For `scoped(secret) struct buffer`: wipes the bytes before it frees them. */
void secret_release(struct buffer *buffer);
