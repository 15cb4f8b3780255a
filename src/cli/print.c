#include "base/file.h"
#include "base/text.h"
#include "cli/cli.h"

#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <termios.h>

#define ERASE_LINE "\r\033[K"

enum {
    STALL_MILLISECONDS = 100
};

static bool progress_shown;

/* The event loop prints too, and a reader that has stopped must not hold up a limit or a signal. */
static void write_stderr(const struct buffer *text)
{
    static bool stalled;
    for (size_t done = 0; done < text->size;) {
        struct pollfd room = {.fd = STDERR_FILENO, .events = POLLOUT};
        stalled = poll(&room, 1, stalled ? 0 : STALL_MILLISECONDS) == 0;
        if (stalled)
            return;
        const ssize_t written =
            write(STDERR_FILENO, text->data + done, MIN(text->size - done, PIPE_BUF));
        if (written <= 0)
            return;
        done += (size_t)written;
    }
}

void print_message(const char *format, ...)
{
    struct error message;
    error_set_variadic(&message, REASON_NONE, format);

    scoped(buffer) struct buffer line = {0};
    buffer_append_text(&line, progress_shown ? ERASE_LINE "tallybox: " : "tallybox: ");
    text_append_printable(&line, message.message);
    /* While a command has its own terminal, the caller's is raw. */
    struct termios modes;
    const bool raw = tcgetattr(STDERR_FILENO, &modes) == 0 && !(modes.c_oflag & OPOST);
    buffer_append_text(&line, raw ? "\r\n" : "\n");
    progress_shown = false;
    write_stderr(&line);
}

void print_notice(const char *message)
{
    print_message("%s", message);
}

void print_progress(const char *line)
{
    if (!line && !progress_shown)
        return;
    struct winsize window = {0};
    const size_t width =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : 80;
    scoped(buffer) struct buffer safe = {0};
    text_append_printable(&safe, line ? line : "");

    /* No character is wider than its bytes, so this never wraps. */
    const size_t shown = utf8_prefix(buffer_text(&safe), width - 1);
    scoped(buffer) struct buffer text = {0};
    buffer_append_text(&text, ERASE_LINE);
    buffer_append(&text, safe.data, shown);
    progress_shown = line != NULL;
    write_stderr(&text);
}

int print_bytes(const struct buffer *bytes)
{
    if (fd_write_all(STDOUT_FILENO, bytes->data, bytes->size) == 0)
        return 0;
    print_message("cannot write to stdout: %s", strerror(errno));
    return -1;
}

int print_json(const cJSON *json, enum json_layout layout)
{
    scoped(buffer) struct buffer text = {0};
    json_print(&text, json, layout);
    buffer_append_text(&text, "\n");
    return print_bytes(&text);
}

int print_verdict(const struct error *verdict)
{
    print_message("%s: %s", reason_name(verdict->reason), verdict->message);
    return error_exit_code(verdict);
}
