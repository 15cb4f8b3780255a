#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdint.h>
#include <sys/param.h>

bool text_among(const char *text, const char *const *words)
{
    for (; words && *words; words++)
        if (text_equal(*words, text))
            return true;
    return false;
}

char *text_lower(char *text)
{
    for (char *at = text; at && *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return text;
}

char *text_replace(struct arena *arena, const char *text, const char *old, const char *with)
{
    scoped(buffer) struct buffer out = {0};
    for (const char *found; (found = strstr(text, old)); text = found + strlen(old)) {
        buffer_append(&out, text, (size_t)(found - text));
        buffer_append_text(&out, with);
    }
    buffer_append_text(&out, text);
    return arena_text(arena, buffer_text(&out));
}

const char *text_join(struct arena *arena, const struct strings *words, const char *separator)
{
    scoped(buffer) struct buffer out = {0};
    list_each (word, words)
        buffer_printf(&out, "%s%s", word == words->items ? "" : separator, *word);
    return arena_text(arena, buffer_text(&out));
}

size_t utf8_decode(const char *bytes, size_t size, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char lead = size ? (unsigned char)bytes[0] : 0x80;
    *code = lead;
    if (lead < 0x80)
        return 1;
    const size_t length = 2U + (lead >= 0xe0) + (lead >= 0xf0);
    if (lead < 0xc0 || lead > 0xf4 || length > size)
        return 0;
    *code = lead & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if (((unsigned char)bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | ((unsigned char)bytes[i] & 0x3fU);
    }
    const bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < smallest[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

size_t utf8_length(const char *bytes, size_t size)
{
    uint32_t code;
    return utf8_decode(bytes, size, &code);
}

bool utf8_valid(const char *bytes, size_t size)
{
    for (size_t at = 0; at < size;) {
        const size_t length = (bytes[at] & 0x80) ? utf8_length(bytes + at, size - at) : 1;
        if (!length)
            return false;
        at += length;
    }
    return true;
}

size_t utf8_mark_length(const char *bytes, size_t size)
{
    return size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

static bool steers_terminal(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static void append_escaped(struct buffer *out, const char *text, bool controls)
{
    const size_t size = strlen(text);
    buffer_reserve(out, size);
    for (size_t at = 0; at < size;) {
        uint32_t code;
        const size_t length = utf8_decode(text + at, size - at, &code);
        if (!length)
            buffer_printf(out, "\\x%02x", (unsigned char)text[at]);
        else if (!controls || !steers_terminal(code))
            buffer_append(out, text + at, length);
        else if (code == '\n')
            buffer_append_text(out, "\\n");
        else
            buffer_printf(out, code < 0x80 ? "\\x%02x" : "\\u%04x", code);
        at += length ? length : 1;
    }
}

void text_append_utf8(struct buffer *out, const char *text)
{
    append_escaped(out, text, false);
}

void text_append_printable(struct buffer *out, const char *text)
{
    append_escaped(out, text, true);
}

void text_append_inert_json(struct buffer *out, const char *json)
{
    const size_t size = strlen(json);
    size_t copied = 0;
    for (size_t at = 0; at < size; at++) {
        uint32_t code;
        const size_t length =
            (unsigned char)json[at] < 0x7f ? 0 : utf8_decode(json + at, size - at, &code);
        if (length && steers_terminal(code)) {
            buffer_append(out, json + copied, at - copied);
            buffer_printf(out, "\\u%04x", code);
            copied = at + length;
        }
    }
    buffer_append(out, json + copied, size - copied);
}

void text_append_shell_word(struct buffer *out, const char *text)
{
    bool plain = *text != '\0';
    for (const char *at = text; *at; at++)
        plain = plain && (isalnum((unsigned char)*at) || strchr("_-+./:,@%", *at));
    if (plain) {
        buffer_append_text(out, text);
        return;
    }
    buffer_append_text(out, "'");
    for (const char *at = text; *at; at++)
        buffer_append(out, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
    buffer_append_text(out, "'");
}

void hex_encode(char *out, const void *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    for (const unsigned char *byte = bytes; size--; byte++) {
        *out++ = digits[*byte >> 4];
        *out++ = digits[*byte & 15];
    }
    *out = '\0';
}

enum {
    LONGEST_WORD = 64
};

/* The Levenshtein distance between two words, ignoring case. */
static size_t edit_distance(const char *from, const char *to)
{
    const size_t length = strnlen(to, LONGEST_WORD);
    size_t row[LONGEST_WORD + 1] = {0};
    for (size_t column = 0; column <= length; column++)
        row[column] = column;
    for (size_t line = 0; from[line] && line < LONGEST_WORD; line++) {
        size_t diagonal = row[0]++;
        for (size_t column = 1; column <= length; column++) {
            const bool differs =
                tolower((unsigned char)from[line]) != tolower((unsigned char)to[column - 1]);
            const size_t best = MIN(diagonal + differs, MIN(row[column], row[column - 1]) + 1);
            diagonal = row[column];
            row[column] = best;
        }
    }
    return row[length];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
    const size_t length = strlen(suggestion->word);
    const size_t tolerated = length < 4 ? 1 : 2 + length / 10;
    size_t distance = edit_distance(suggestion->word, candidate);
    if (length >= 3 && strncasecmp(candidate, suggestion->word, length) == 0)
        distance = MIN(distance, tolerated);
    if (distance <= tolerated && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

char *text_trimmed(struct arena *arena, const char *text)
{
    text += strspn(text, " \t\r\n");
    size_t size = strlen(text);
    while (size && isspace((unsigned char)text[size - 1]))
        size--;
    return arena_bytes(arena, text, size);
}

const char *text_shell_word(struct arena *arena, const char *text)
{
    scoped(buffer) struct buffer word = {0};
    text_append_shell_word(&word, text);
    return arena_text(arena, buffer_text(&word));
}

const char *text_shell_command(struct arena *arena, const struct strings *words)
{
    struct strings quoted = {0};
    list_each (word, words)
        list_add(arena, &quoted, text_shell_word(arena, *word));
    return text_join(arena, &quoted, " ");
}

const char *text_typed_command(struct arena *arena, const struct strings *words)
{
    if (words->count == 3 && strcmp(words->items[0], "sh") == 0 &&
        strcmp(words->items[1], "-c") == 0)
        return words->items[2];
    return text_shell_command(arena, words);
}

const char *text_last_lines(const char *text, size_t count)
{
    const char *start = text + strlen(text);
    start -= start > text;
    for (size_t lines = 0; start > text && (start[-1] != '\n' || ++lines < count);)
        start--;
    return start;
}

size_t utf8_prefix(const char *text, size_t most)
{
    size_t size = strnlen(text, most);
    while (size && (text[size] & 0xc0) == 0x80)
        size--;
    return size;
}

const char *text_shortened(struct arena *arena, const char *text, size_t most)
{
    const size_t size = utf8_prefix(text, most);
    return arena_printf(arena, "%.*s%s", (int)size, text, text[size] ? "..." : "");
}

bool number_parse(const char *text, double *number)
{
    char *end;
    *number = strtod(text, &end);
    return end != text && !*end && !text[strspn(text, "0123456789.eE+-")] && isfinite(*number);
}
