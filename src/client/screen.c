#include "client/screen.h"

#include "base/text.h"
#include "client/columns.h"

#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#define ERASE_BELOW "\r\033[J"
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

enum {
    USUAL_ROWS = 24,
    PATIENCE_MILLISECONDS = 2000,
};

struct screen screen_open(void)
{
    const char *kind = getenv("TERM");
    return (struct screen){.has_block = isatty(STDERR_FILENO) && !text_equal(kind, "dumb")};
}

void screen_release(struct screen *screen)
{
    buffer_release(&screen->kept);
    buffer_release(&screen->block);
    buffer_release(&screen->unsent);
}

struct page screen_page(struct buffer *out)
{
    return (struct page){.out = out,
                         .colour = page_wants_colour(STDERR_FILENO),
                         .columns = terminal_columns(STDERR_FILENO),
                         .compact = true,
                         .label = ""};
}

size_t screen_block_rows(const struct screen *screen)
{
    struct winsize window = {0};
    const pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (!screen->has_block || (foreground > 0 && foreground != getpgrp()) ||
        ioctl(STDERR_FILENO, TIOCGWINSZ, &window) < 0)
        return 0;
    return (size_t)(window.ws_row ?: USUAL_ROWS) - 1;
}

static void send_unsent(struct screen *screen, int patience)
{
    struct buffer *unsent = &screen->unsent;
    struct pollfd room = {.fd = STDERR_FILENO, .events = POLLOUT};
    size_t done = 0;
    while (done < unsent->size && poll(&room, 1, patience) > 0) {
        const ssize_t written =
            write(STDERR_FILENO, unsent->data + done, MIN(unsent->size - done, PIPE_BUF));
        if (written < 0 && errno == EAGAIN)
            break;
        done = written > 0 ? done + (size_t)written : unsent->size;
    }
    buffer_consume(unsent, done);
}

/*
 * The cursor rests on an empty row above the block. So erasing needs no count of rows, which a
 * resize would spoil, and what the user types is echoed where it does no harm.
 */
static void append_block(struct buffer *out, const struct buffer *block)
{
    size_t rows = 0;
    for (size_t i = 0; i < block->size; i++)
        rows += block->data[i] == '\n';
    buffer_printf(out, WRAP_OFF "\n%.*s\r\033[%zuA" WRAP_ON, (int)block->size - 1, block->data,
                  rows);
}

static void compose(struct screen *screen, const struct buffer *block)
{
    const char *text = block ? buffer_text(block) : "";
    if (!screen->kept.size && text_equal(text, buffer_text(&screen->block)))
        return;
    if (screen->block.size)
        buffer_append_text(&screen->unsent, ERASE_BELOW);
    buffer_append_text(&screen->unsent, buffer_text(&screen->kept));
    buffer_release(&screen->kept);
    buffer_release(&screen->block);
    buffer_append_text(&screen->block, text);
    if (*text)
        append_block(&screen->unsent, block);
}

void screen_draw(struct screen *screen, const struct buffer *block)
{
    if (!screen->unsent.size)
        compose(screen, block);
    send_unsent(screen, 0);
}

void screen_settle(struct screen *screen)
{
    compose(screen, NULL);
    send_unsent(screen, PATIENCE_MILLISECONDS);
}
