#include "client/show_page.h"

#include "base/text.h"
#include "client/show_markdown.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    LABEL_WIDTH = 11,
    TEXT_WIDTH = 80 - LABEL_WIDTH,
    CLIP_BYTES = 400,
    QUOTED_LINES = 12,
};

static void append_toned(struct page *page, enum tone tone, const char *text)
{
    static const char *const styles[] = {
        [TONE_LABEL] = "1", [TONE_GOOD] = "32", [TONE_WARNING] = "33", [TONE_BAD] = "31"};
    const bool styled = page->colour && styles[tone] && *text;
    if (styled)
        buffer_printf(page->out, "\033[%sm", styles[tone]);
    text_append_printable(page->out, text);
    if (styled)
        buffer_append_text(page->out, "\033[0m");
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
        markdown_row(page, tone, text ?: "(too long to show)");
        return;
    }
    append_toned(page, TONE_LABEL, page->label);
    buffer_printf(page->out, "%*s", LABEL_WIDTH - (int)strlen(page->label), "");
    append_toned(page, tone, text ?: "(too long to show)");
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

const char *page_clip(struct page *page, const char *text)
{
    if (strnlen(text, CLIP_BYTES + 1) <= CLIP_BYTES)
        return text;
    int length = CLIP_BYTES;
    while (length && (text[length] & 0xc0) == 0x80)
        length--;
    return arena_printf(&page->arena, "%.*s...", length, text);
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
    return arena_printf(&page->arena, "%" PRIu64 " min %" PRIu64 " s", seconds / 60, seconds % 60);
}
