#include "job/tail.h"

#include <string.h>
#include <sys/param.h>

void tail_add(struct buffer *tail, const char *bytes, size_t size, size_t most)
{
    const size_t kept = MIN(size, most);
    if (!kept)
        return;
    buffer_append(tail, bytes + size - kept, kept);
    for (char *at = tail->data + tail->size - kept; at < tail->data + tail->size; at++)
        if (!*at)
            *at = ' ';
    buffer_consume(tail, tail->size - MIN(tail->size, most));
}

const char *tail_lines(const struct buffer *tail, size_t most)
{
    if (tail->size < most)
        return buffer_text(tail);
    const char *text = tail->data + tail->size - most;
    const char *cut_line_end = strchr(text, '\n');
    return cut_line_end && cut_line_end[1] ? cut_line_end + 1 : text;
}
