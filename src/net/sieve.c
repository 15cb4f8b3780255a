#include "net/sieve.h"

#include "base/text.h"
#include "net/api.h"

#define DATA_FIELD "data:"

enum {
    USAGE_LINE_BYTES_MAX = 16 * 1024
};

static bool is_usage_alone(const struct buffer *line)
{
    const size_t skipped = strlen(DATA_FIELD);
    struct error unused;
    if (!text_starts(buffer_text(line), DATA_FIELD))
        return false;
    scoped(json) cJSON *chunk =
        json_parse(line->data + skipped, line->size - skipped, JSON_FOREIGN, &unused);
    return member_is_set(chunk, "usage") && !member_is_set(chunk, "choices") &&
           !member_is_set(chunk, "error");
}

static void pass_line(struct sieve *sieve)
{
    buffer_append(&sieve->passed, buffer_text(&sieve->line), sieve->line.size);
    buffer_consume(&sieve->line, sieve->line.size);
}

/* The empty line after a dropped one stays: alone, it is no event. */
void sieve_add(struct sieve *sieve, const char *bytes, size_t size)
{
    const char *end = bytes + size;
    for (const char *at = bytes; at < end;) {
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        const char *next = newline ? newline + 1 : end;
        buffer_append(&sieve->line, at, (size_t)(next - at));
        at = next;
        const bool is_long = sieve->in_long_line || sieve->line.size > USAGE_LINE_BYTES_MAX;
        if (newline && !is_long && is_usage_alone(&sieve->line))
            buffer_consume(&sieve->line, sieve->line.size);
        else if (newline || is_long)
            pass_line(sieve);
        sieve->in_long_line = is_long && !newline;
    }
}

void sieve_end(struct sieve *sieve)
{
    pass_line(sieve);
}

size_t sieve_take(struct sieve *sieve, char *out, size_t room)
{
    const size_t size = sieve->passed.size < room ? sieve->passed.size : room;
    memcpy(out, buffer_text(&sieve->passed), size);
    buffer_consume(&sieve->passed, size);
    return size;
}

void sieve_release(struct sieve *sieve)
{
    buffer_release(&sieve->line);
    buffer_release(&sieve->passed);
}
