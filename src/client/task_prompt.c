#include "client/task_prompt.h"

#include "base/file.h"
#include "base/system.h"
#include "contract/document.h"

#include <limits.h>
#include <poll.h>

enum {
    PIPED_BYTES_MAX = DOCUMENT_BYTES_MAX / 2,
    SILENT_MILLISECONDS = 400,
};

#define WAY_OUT "to leave it out, add </dev/null"

const char *task_prompt_given(const struct arguments *arguments)
{
    if (arguments->operands.count)
        return arguments->operands.items[0];
    return arguments_get(arguments, "prompt");
}

/*
 * A terminal, or a socket that a service left open, is not input. Nor is a file that another reader
 * has begun, as `while read` does. A pipe does not show that, so what it holds is announced.
 */
static bool has_input(const struct arguments *arguments)
{
    struct stat status;
    if (text_among(arguments_get(arguments, "prompt-file") ?: "", WORDS("-", "/dev/stdin")) ||
        fstat(STDIN_FILENO, &status) < 0)
        return false;
    if (!S_ISREG(status.st_mode))
        return S_ISFIFO(status.st_mode);
    if (lseek(STDIN_FILENO, 0, SEEK_CUR) <= 0)
        return true;
    /* Otherwise the run would advise sending the rest of that file to the agent. */
    scoped(fd) int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    (void)dup2(nothing, STDIN_FILENO);
    return false;
}

/* Reads what comes within a moment. Gives whether that was all, or more than is allowed. */
static bool read_promptly(struct buffer *input)
{
    const double deadline = clock_seconds() + SILENT_MILLISECONDS / 1e3;
    struct pollfd ready = {STDIN_FILENO, POLLIN, 0};
    while (input->size <= PIPED_BYTES_MAX) {
        const int left = (int)((deadline - clock_seconds()) * 1e3);
        if (poll(&ready, 1, left > 0 ? left : 0) <= 0)
            return false;
        const ssize_t size = read(STDIN_FILENO, buffer_reserve(input, PIPE_BUF), PIPE_BUF);
        if (size <= 0)
            return size == 0;
        buffer_commit(input, (size_t)size);
    }
    return true;
}

static int read_input(struct buffer *input, bool quiet, struct error *error)
{
    int result = 0;
    if (!read_promptly(input)) {
        if (!quiet)
            print_message("waiting for the end of stdin, which joins the prompt; " WAY_OUT);
        result = fd_read_all(STDIN_FILENO, PIPED_BYTES_MAX, input);
    }
    if (input->size > PIPED_BYTES_MAX || (result < 0 && errno == EFBIG))
        return fail(error, REASON_INVALID_CONTRACT,
                    "cannot add the piped input to the prompt: it is over 512 KiB; shorten it, or "
                    "use --prompt-file");
    if (result < 0)
        return fail_errno(error, REASON_INVALID_CONTRACT,
                          "cannot add the piped input to the prompt");
    return 0;
}

/* It quotes nothing, since input such as a log may hold secrets. */
static void announce(const struct buffer *input)
{
    size_t lines = input->data[input->size - 1] != '\n';
    for (size_t i = 0; i < input->size; i++)
        lines += input->data[i] == '\n';
    print_message("the prompt includes %zu line%s from stdin; " WAY_OUT, lines,
                  lines == 1 ? "" : "s");
}

const char *task_prompt_read(const struct arguments *arguments, struct error *error)
{
    scoped(buffer) struct buffer input = {0};
    scoped(buffer) struct buffer text = {0};
    const bool quiet = arguments_get(arguments, "quiet");
    if (has_input(arguments) && read_input(&input, quiet, error) < 0)
        return NULL;
    for (size_t i = 0; i < input.size; i++)
        if (!input.data[i])
            input.data[i] = ' ';
    if (input.size && !quiet)
        announce(&input);
    buffer_append_text(&text, task_prompt_given(arguments) ?: "");
    buffer_append_text(&text, text.size && input.size ? "\n\n" : "");
    text_append_utf8(&text,
                     buffer_text(&input) + utf8_mark_length(buffer_text(&input), input.size));
    return arena_text(arguments->arena, buffer_text(&text));
}
