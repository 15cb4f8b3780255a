/* Labelled rows of text. Every value passes through here, and comes out printable. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "client/show_markdown.h"

#include <stdint.h>

enum tone {
    TONE_PLAIN,
    TONE_LABEL,
    TONE_GOOD,
    TONE_WARNING,
    TONE_BAD,
    TONE_FAINT,
};

struct page {
    struct arena arena;
    struct buffer *out;
    bool colour;
    bool markdown;
    struct aliases aliases; /* for Markdown, which leaves this machine; in order */
    size_t columns;         /* of the terminal that shows it, or 0 */
    bool compact;           /* its labels have at most 8 characters */
    const char *label;      /* goes before the next row, and only that one */
};

static inline void page_release(struct page *page)
{
    arena_release(&page->arena);
}

/* Appends text outside any row. */
void page_append(struct page *page, enum tone tone, const char *text);
void page_row(struct page *page, enum tone tone, const char *format, ...) PRINTF(3, 4);
/* Rows broken at spaces. */
void page_paragraph(struct page *page, const char *text);
/* The columns that a row's text can take without wrapping: SIZE_MAX without a terminal. */
size_t page_room(const struct page *page);
/* Fills at most `rows` rows of a terminal, each after `mark`, and cuts the rest. Elsewhere, one. */
void page_fit(struct page *page, enum tone tone, const char *mark, size_t rows, const char *text);
/* The first lines of another program's text, marked so that they cannot pass for rows. */
void page_quote(struct page *page, const char *text);
void page_gap(struct page *page);

/* These return text in the page's arena. */
const char *page_printable(struct page *page, const char *text);
const char *page_clip(struct page *page, const char *text);
const char *page_count(struct page *page, uint64_t count);
/* "1 file", "2 files". */
const char *page_plural(struct page *page, uint64_t count, const char *noun);
const char *page_bytes(struct page *page, uint64_t bytes);
const char *page_duration(struct page *page, uint64_t milliseconds);

/* Whether `fd` is a terminal that should get colours. */
bool page_wants_colour(int fd);
