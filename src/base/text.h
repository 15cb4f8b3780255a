/* Text that may be hostile: checking it, and writing it so that it stays text. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline bool text_equal(const char *left, const char *right)
{
    return left == right || (left && right && strcmp(left, right) == 0);
}

static inline bool text_starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool text_is_blank(const char *text)
{
    return !text[strspn(text, " \t\r\n")];
}

/* A list of texts for a table, ended by NULL. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* `words` ends with NULL, or is NULL. */
bool text_among(const char *text, const char *const *words);
/* Lowers ASCII letters in place. NULL stays NULL. */
char *text_lower(char *text);
/* False unless all of `text` is a decimal number. */
bool number_parse(const char *text, double *number);
char *text_trimmed(struct arena *arena, const char *text);
char *text_replace(struct arena *arena, const char *text, const char *old, const char *with);
const char *text_join(struct arena *arena, const struct strings *words, const char *separator);

/* The length of the UTF-8 character at `bytes`, or 0 if there is no valid one. */
size_t utf8_length(const char *bytes, size_t size);
/* Like utf8_length, and sets `*code` to the code point. After a 0, `*code` means nothing. */
size_t utf8_decode(const char *bytes, size_t size, uint32_t *code);
bool utf8_valid(const char *bytes, size_t size);
/* 3 if the bytes start with a UTF-8 byte-order mark, else 0. */
size_t utf8_mark_length(const char *bytes, size_t size);

/* Appends valid UTF-8: each stray byte becomes \xNN. */
void text_append_utf8(struct buffer *out, const char *text);
/* Also escapes control characters, newlines among them, and changes of writing direction. */
void text_append_printable(struct buffer *out, const char *text);
/* Appends JSON text, with \uXXXX for those of them that JSON allows raw in a string. */
void text_append_inert_json(struct buffer *out, const char *json);
/* Appends one word that a POSIX shell reads back as `text`. */
void text_append_shell_word(struct buffer *out, const char *text);
const char *text_shell_word(struct arena *arena, const char *text);
/* Such words, with a space between them. */
const char *text_shell_command(struct arena *arena, const struct strings *words);
void hex_encode(char *out, const void *bytes, size_t size);

/* Finds what a misspelt word was meant to be: offer each candidate, then read `best`. */
struct suggestion {
    const char *word;
    const char *best; /* NULL while nothing is close */
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);
