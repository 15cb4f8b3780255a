#include "network/confined/gateway/usage_filter.h"

#include "base/text.h"
#include "network/confined/apis/api.h"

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

static void pass_line(struct usage_filter *filter)
{
    buffer_append(&filter->passed, buffer_text(&filter->line), filter->line.size);
    buffer_consume(&filter->line, filter->line.size);
}

/* The empty line after a dropped one stays: alone, it is no event. */
void usage_filter_add(struct usage_filter *filter, const char *bytes, size_t size)
{
    const char *end = bytes + size;
    for (const char *at = bytes; at < end;) {
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        const char *next = newline ? newline + 1 : end;
        buffer_append(&filter->line, at, (size_t)(next - at));
        at = next;
        const bool is_long = filter->in_long_line || filter->line.size > USAGE_LINE_BYTES_MAX;
        if (newline && !is_long && is_usage_alone(&filter->line))
            buffer_consume(&filter->line, filter->line.size);
        else if (newline || is_long)
            pass_line(filter);
        filter->in_long_line = is_long && !newline;
    }
}

void usage_filter_end(struct usage_filter *filter)
{
    pass_line(filter);
}

size_t usage_filter_take(struct usage_filter *filter, char *out, size_t room)
{
    const size_t size = filter->passed.size < room ? filter->passed.size : room;
    memcpy(out, buffer_text(&filter->passed), size);
    buffer_consume(&filter->passed, size);
    return size;
}

void usage_filter_release(struct usage_filter *filter)
{
    buffer_release(&filter->line);
    buffer_release(&filter->passed);
}
