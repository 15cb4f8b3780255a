/*
 * The stderr of `task`: rows that stay, and on a terminal a live block of rows below them. A reader
 * that has stopped never holds it up.
 */
#pragma once

#include "client/show_page.h"

struct screen {
    bool has_block;       /* stderr is a terminal that can redraw one */
    struct buffer kept;   /* rows that stay, which the next screen_draw takes */
    struct buffer block;  /* as it was last drawn */
    struct buffer unsent; /* what stderr has had no room for */
};

struct screen screen_open(void);
void screen_release(struct screen *screen);
/* A page that writes to `out`, in the width that the terminal has now. */
struct page screen_page(struct buffer *out);
/* How many rows a block can have now: none in the background. */
size_t screen_block_rows(const struct screen *screen);
/* Writes the kept rows, and `block` in place of the last one. `block` may be NULL. */
void screen_draw(struct screen *screen, const struct buffer *block);
/* Removes the block, and waits a little for the reader to take all of the rest. */
void screen_settle(struct screen *screen);
