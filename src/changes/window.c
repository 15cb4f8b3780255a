#include "changes/window.h"

#include "base/text.h"

#include <sys/param.h>

enum {
    WORTHWHILE_BYTES = 256 * 1024,
    BLOCK_BYTES = 4096,
    /* Git slides a hunk by at most 100 lines, and judges each place by the 20 lines around it. */
    MARGIN_LINES = 200,
    REPLACED_LINES_MAX = 32,
};

struct lines {
    const char *start;
    const char *end;
};

static const char *line_start(const char *first, const char *place)
{
    const char *newline = memrchr(first, '\n', (size_t)(place - first));
    return newline ? newline + 1 : first;
}

static size_t common_start(const char *left, const char *right, size_t most)
{
    size_t size = 0;
    while (size + BLOCK_BYTES <= most && memcmp(left + size, right + size, BLOCK_BYTES) == 0)
        size += BLOCK_BYTES;
    while (size < most && left[size] == right[size])
        size++;
    return size;
}

static size_t common_end(const char *left_end, const char *right_end, size_t most)
{
    size_t size = 0;
    while (size + BLOCK_BYTES <= most &&
           memcmp(left_end - size - BLOCK_BYTES, right_end - size - BLOCK_BYTES, BLOCK_BYTES) == 0)
        size += BLOCK_BYTES;
    while (size < most && *(left_end - size - 1) == *(right_end - size - 1))
        size++;
    return size;
}

static bool ends_line(const struct lines *lines)
{
    return lines->start == lines->end || lines->end[-1] == '\n';
}

/* False unless `few` is short, and none of its lines is in `others`, even as the end of one. */
static bool shares_no_line(const struct lines *few, const struct lines *others)
{
    const char *line = few->start;
    for (int count = 0; line < few->end && count < REPLACED_LINES_MAX; count++) {
        const char *next = text_next_line(line, few->end);
        if (memmem(others->start, (size_t)(others->end - others->start), line,
                   (size_t)(next - line)))
            return false;
        line = next;
    }
    return line == few->end;
}

bool window_find(const struct buffer *before, const struct buffer *after, struct window *window)
{
    const size_t shorter = MIN(before->size, after->size);
    if (shorter < WORTHWHILE_BYTES)
        return false;
    const char *const first = before->data;
    const char *const last = first + before->size;
    const char *top = line_start(first, first + common_start(first, after->data, shorter));
    const size_t above = (size_t)(top - first);
    const size_t below = common_end(last, after->data + after->size, shorter - above);
    struct lines removed = {top, last - below};
    struct lines added = {after->data + above, after->data + after->size - below};
    if (!ends_line(&removed) || !ends_line(&added)) {
        const size_t rest = (size_t)(text_next_line(removed.end, last) - removed.end);
        removed.end += rest;
        added.end += rest;
    }
    if ((removed.start == removed.end && added.start == added.end) ||
        (!shares_no_line(&removed, &added) && !shares_no_line(&added, &removed)))
        return false;

    const char *bottom = removed.end;
    for (int count = 0; count < MARGIN_LINES; count++) {
        top = top > first ? line_start(first, top - 1) : first;
        bottom = text_next_line(bottom, last);
    }
    *window = (struct window){(size_t)(top - first), (size_t)(last - bottom), 0};
    for (const char *at = first; at < top; at++)
        window->lines_above += *at == '\n';
    return window->bytes_above || window->bytes_below;
}
