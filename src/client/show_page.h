/* Labelled rows of text. Every value passes through here, and comes out printable. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

#include <stdint.h>

enum tone {
    TONE_PLAIN,
    TONE_LABEL,
    TONE_GOOD,
    TONE_WARNING,
    TONE_BAD,
};

struct page {
    struct arena arena;
    struct buffer *out;
    bool colour;
    bool markdown;
    const char *label; /* goes before the next row, and only that one */
};

void page_row(struct page *page, enum tone tone, const char *format, ...) PRINTF(3, 4);
/* Rows broken at spaces. */
void page_paragraph(struct page *page, const char *text);
/* The first lines of another program's text, marked so that they cannot pass for rows. */
void page_quote(struct page *page, const char *text);
void page_gap(struct page *page);

/* These return text in the page's arena. */
const char *page_clip(struct page *page, const char *text);
const char *page_count(struct page *page, uint64_t count);
/* "1 file", "2 files". */
const char *page_plural(struct page *page, uint64_t count, const char *noun);
const char *page_bytes(struct page *page, uint64_t bytes);
const char *page_duration(struct page *page, uint64_t milliseconds);
