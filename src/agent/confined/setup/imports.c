#include "agent/confined/setup/imports.h"

#include <limits.h>

#define NO_BREAK_SPACE "\u00a0"

enum {
    FENCE_MARKS_MIN = 3,
    /* Without a bound, each stray backtick would cost a search of the whole file. */
    SPAN_BYTES_MAX = 4096,
};

static const char *next_line(const char *at)
{
    at += strcspn(at, "\n");
    return at + (*at == '\n');
}

static const char *after_indent(const char *line)
{
    return line + strspn(line, " \t>");
}

static bool ends_line(const char *at)
{
    return strchr("\n", at[strspn(at, " \t\r")]);
}

/* The end of the fenced block that opens on this line, or NULL. */
static const char *fence_end(const char *line)
{
    const char *opening = after_indent(line);
    const char *mark = *opening == '~' ? "~" : "`";
    const size_t length = strspn(opening, mark);
    if (length < FENCE_MARKS_MIN ||
        (*mark == '`' && opening[length + strcspn(opening + length, "`\n")] == '`'))
        return NULL;
    for (line = next_line(line); *line; line = next_line(line)) {
        const char *closing = after_indent(line);
        const size_t count = strspn(closing, mark);
        if (count >= length && ends_line(closing + count))
            return closing + count;
    }
    return line;
}

/* Backticks that nothing closes within their paragraph are plain text. */
static const char *span_end(const char *opening)
{
    const size_t length = strspn(opening, "`");
    for (const char *at = opening + length; *at && at - opening < SPAN_BYTES_MAX;) {
        const size_t count = strspn(at, "`");
        if (count == length)
            return at + count;
        if (*at == '\n' && ends_line(at + 1))
            break;
        at += count ?: 1;
    }
    return opening + length;
}

/* An @ inside a word, as in an email address, is no import. Markdown's * _ [ and > start a word. */
static bool starts_word(const char *text, const char *at)
{
    const size_t space = strlen(NO_BREAK_SPACE);
    return at == text || strchr(" \t\r\n*_[>", at[-1]) ||
           ((size_t)(at - text) >= space && text_starts(at - space, NO_BREAK_SPACE));
}

/* Reads the path after an @. A backslash escapes a space, and trailing punctuation is dropped. */
static const char *take_path(struct arena *arena, const char *at, struct strings *paths)
{
    const char *end = at;
    while (!strchr(" \t\r\n#*]", *end) && !text_starts(end, NO_BREAK_SPACE))
        end += text_starts(end, "\\ ") ? 2 : 1;
    while (end > at && strchr(".,:;!?)_", end[-1]))
        end--;
    if (end > at && end - at < PATH_MAX && paths->count <= IMPORTS_MAX)
        list_add(arena, paths,
                 text_replace(arena, arena_bytes(arena, at, (size_t)(end - at)), "\\ ", " "));
    return end;
}

struct strings imports_find(struct arena *arena, const char *text, bool strips_comments,
                            struct buffer *kept)
{
    struct strings paths = {0};
    for (const char *at = text, *end; *at; at = end) {
        const char before = at == text ? (char)'\n' : at[-1];
        const char *fence = before == '\n' ? fence_end(at) : NULL;
        end = at + 1;
        if (fence) {
            end = fence;
        } else if (*at == '`') {
            end = span_end(at);
        } else if (*at == '@' && starts_word(text, at)) {
            end = take_path(arena, at + 1, &paths);
        } else if (strips_comments && text_starts(at, "<!--")) {
            const char *closing = strstr(at, "-->");
            strips_comments = closing;
            end = closing ? closing + strlen("-->") : end;
            if (closing && before == '\n')
                continue;
        }
        buffer_append(kept, at, (size_t)(end - at));
    }
    return paths;
}
