/* Compares and checks text, and escapes untrusted text for a terminal, a shell or JSON. */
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

/* The start of the line after the one at `place`, or `end`. */
static inline const char *text_next_line(const char *place, const char *end)
{
    const char *newline = memchr(place, '\n', (size_t)(end - place));
    return newline ? newline + 1 : end;
}

static inline bool text_is_blank(const char *text)
{
    return !text[strspn(text, " \t\r\n")];
}

/* An array of texts that ends with NULL. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* `words` ends with NULL, or is NULL. */
bool text_among(const char *text, const char *const *words);
/* Converts ASCII letters to lower case in place. NULL gives NULL. */
char *text_lower(char *text);
/* False unless all of `text` is a decimal number. */
bool number_parse(const char *text, double *number);
char *text_trimmed(struct arena *arena, const char *text);
/* Points into `text`. */
const char *text_last_lines(const char *text, size_t count);
char *text_replace(struct arena *arena, const char *text, const char *old, const char *with);
const char *text_join(struct arena *arena, const struct strings *words, const char *separator);

/* The length of the UTF-8 character at `bytes`, or 0 if there is no valid one. */
size_t utf8_length(const char *bytes, size_t size);
/* Like utf8_length, and sets `*code` to the code point. After a 0, `*code` means nothing. */
size_t utf8_decode(const char *bytes, size_t size, uint32_t *code);
bool utf8_valid(const char *bytes, size_t size);
/* The size of the text's longest start that has at most `most` bytes and splits no character. */
size_t utf8_prefix(const char *text, size_t most);
/* That start, followed by "..." if the text is longer. */
const char *text_shortened(struct arena *arena, const char *text, size_t most);
/* 3 if the bytes start with a UTF-8 byte-order mark, else 0. */
size_t utf8_mark_length(const char *bytes, size_t size);

/* Appends valid UTF-8: each stray byte becomes \xNN. */
void text_append_utf8(struct buffer *out, const char *text);
/* Like text_append_utf8, and also escapes newlines, other control characters and bidi controls. */
void text_append_printable(struct buffer *out, const char *text);
/* Appends JSON text, with \uXXXX for each control character that JSON would allow unescaped. */
void text_append_inert_json(struct buffer *out, const char *json);
/* Appends one word that a POSIX shell reads back as `text`. */
void text_append_shell_word(struct buffer *out, const char *text);
const char *text_shell_word(struct arena *arena, const char *text);
/* Quotes each word for a shell, and joins the words with spaces. */
const char *text_shell_command(struct arena *arena, const struct strings *words);
/* A command as its user typed it: just the script, for `sh -c SCRIPT`. */
const char *text_typed_command(struct arena *arena, const struct strings *words);
void hex_encode(char *out, const void *bytes, size_t size);

/* Finds what a misspelt word was meant to be: offer each candidate, then read `best`. */
struct suggestion {
    const char *word;
    const char *best; /* NULL while nothing is close */
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);
