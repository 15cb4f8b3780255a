#include "client/show_page.h"

#include "base/text.h"
#include "client/columns.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>

enum {
    LABEL_WIDTH = 11,
    COMPACT_LABEL_WIDTH = 9,
    TEXT_WIDTH = 80 - LABEL_WIDTH,
    ROOM_MIN = 4, /* for a mark and a wide character */
    CLIP_BYTES = 400,
    QUOTED_LINES = 12,
};

void page_append(struct page *page, enum tone tone, const char *text)
{
    static const char *const styles[] = {[TONE_LABEL] = "1",
                                         [TONE_GOOD] = "32",
                                         [TONE_WARNING] = "33",
                                         [TONE_BAD] = "31",
                                         [TONE_FAINT] = "2"};
    const bool styled = page->colour && styles[tone] && *text;
    if (styled)
        buffer_printf(page->out, "\033[%sm", styles[tone]);
    text_append_printable(page->out, text);
    if (styled)
        buffer_append_text(page->out, "\033[0m");
}

static size_t label_width(const struct page *page)
{
    return page->compact ? COMPACT_LABEL_WIDTH : LABEL_WIDTH;
}

void page_row(struct page *page, enum tone tone, const char *format, ...)
{
    scoped(memory) char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        text = NULL;
    va_end(arguments);

    if (page->markdown) {
        markdown_row(page->out, &page->aliases, page->label,
                     tone == TONE_BAD || tone == TONE_WARNING, text ?: "(too long to show)");
        page->label = "";
        return;
    }
    page_append(page, *page->label == ' ' ? TONE_FAINT : TONE_LABEL, page->label);
    buffer_printf(page->out, "%*s", (int)(label_width(page) - strlen(page->label)), "");
    page_append(page, tone, text ?: "(too long to show)");
    buffer_append_text(page->out, "\n");
    page->label = "";
}

void page_paragraph(struct page *page, const char *text)
{
    while (*text) {
        size_t length = strlen(text);
        if (length > TEXT_WIDTH && !page->markdown) {
            const char *space = memrchr(text, ' ', TEXT_WIDTH + 1);
            length = space ? (size_t)(space - text) : strcspn(text, " ");
        }
        page_row(page, TONE_PLAIN, "%.*s", (int)length, text);
        text += length + (text[length] == ' ');
    }
}

/* The last column stays empty, since some terminals wrap as soon as it is written. */
size_t page_room(const struct page *page)
{
    const size_t taken = label_width(page) + 1;
    return page->columns ? MAX(page->columns, taken + ROOM_MIN) - taken : SIZE_MAX;
}

void page_fit(struct page *page, enum tone tone, const char *mark, size_t rows, const char *text)
{
    text = page_printable(page, text);
    const size_t room = page_room(page) - strlen(mark);
    for (size_t size; rows > 1 && text[size = columns_fit(text, room)]; rows--) {
        const char *space = memrchr(text, ' ', size + 1);
        if (space && (size_t)(space - text) > size / 3)
            size = (size_t)(space - text);
        page_row(page, tone, "%s%.*s", mark, (int)size, text);
        text += size + (text[size] == ' ');
    }
    page_row(page, tone, "%s%s", mark, columns_cut(&page->arena, text, room));
}

void page_quote(struct page *page, const char *text)
{
    for (size_t lines = 0; *text && lines < QUOTED_LINES; lines++) {
        const size_t length = strcspn(text, "\n");
        page_row(page, TONE_PLAIN, "| %s",
                 page_clip(page, arena_bytes(&page->arena, text, length)));
        text += length + (text[length] == '\n');
    }
    if (*text)
        page_row(page, TONE_PLAIN, "and more: tallybox verify prints it all");
}

void page_gap(struct page *page)
{
    if (!page->markdown)
        buffer_append_text(page->out, "\n");
}

const char *page_printable(struct page *page, const char *text)
{
    scoped(buffer) struct buffer printable = {0};
    text_append_printable(&printable, text);
    return arena_text(&page->arena, buffer_text(&printable));
}

const char *page_clip(struct page *page, const char *text)
{
    return text_shortened(&page->arena, text, CLIP_BYTES);
}

const char *page_count(struct page *page, uint64_t count)
{
    if (count < 1000)
        return arena_printf(&page->arena, "%" PRIu64, count);
    return arena_printf(&page->arena, "%s,%03" PRIu64, page_count(page, count / 1000),
                        count % 1000);
}

const char *page_plural(struct page *page, uint64_t count, const char *noun)
{
    return arena_printf(&page->arena, "%s %s%s", page_count(page, count), noun,
                        count == 1 ? "" : "s");
}

const char *page_bytes(struct page *page, uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < COUNT(units); unit++)
        amount /= 1024;
    return arena_printf(&page->arena, "%.*f %s", unit > 0, amount, units[unit]);
}

const char *page_duration(struct page *page, uint64_t milliseconds)
{
    const uint64_t seconds = milliseconds / 1000;
    if (!seconds)
        return arena_printf(&page->arena, "%" PRIu64 " ms", milliseconds);
    if (seconds < 60)
        return arena_printf(&page->arena, "%.1f s", (double)milliseconds / 1000);
    if (seconds >= 3600)
        return arena_printf(&page->arena, "%" PRIu64 " h %" PRIu64 " min", seconds / 3600,
                            seconds / 60 % 60);
    return arena_printf(&page->arena, "%" PRIu64 " min %" PRIu64 " s", seconds / 60, seconds % 60);
}

bool page_wants_colour(int fd)
{
    const char *refusal = getenv("NO_COLOR");
    return isatty(fd) && !(refusal && *refusal) && !text_equal(getenv("TERM"), "dumb");
}
