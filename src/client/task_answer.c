#include "client/task_answer.h"

#include "base/text.h"
#include "cli/cli.h"
#include "client/columns.h"

enum {
    ECHOED_LINES = 8
};

/* Each row is marked, so that no words of the agent's can pass for the verdict below them. */
static void add_quoted(struct page *page, const char *answer, size_t most_lines)
{
    char *rest = text_replace(&page->arena, answer, "\t", "    ");
    size_t count = 0;
    for (const char *line; (line = strsep(&rest, "\n")) && (*line || rest);) {
        if (count++ == most_lines) {
            page_row(page, TONE_FAINT, "the rest is on stdout");
            return;
        }
        page_fit(page, TONE_PLAIN, "| ", SIZE_MAX, line);
    }
}

static void append_escaped(struct buffer *out, const char *answer)
{
    scoped(arena) struct arena arena = {0};
    char *rest = text_replace(&arena, answer, "\t", "    ");
    for (const char *line; (line = strsep(&rest, "\n"));) {
        text_append_printable(out, line);
        buffer_append_text(out, rest ? "\n" : "");
    }
}

int task_answer_print(struct screen *screen, const struct buffer *answer)
{
    scoped(buffer) struct buffer shown = {0};
    const size_t columns = terminal_columns(STDOUT_FILENO);
    if (!answer->size)
        return 0;
    if (screen) {
        scoped(page) struct page page = screen_page(&screen->kept);
        if (page.columns)
            page_gap(&page);
        page.label = "Answer";
        page_row(&page, TONE_FAINT, "in the agent's words%s", columns ? ":" : ", on stdout:");
        if (page.columns && !columns)
            add_quoted(&page, answer->data, ECHOED_LINES);
        screen_settle(screen);
    }
    if (!columns)
        return print_bytes(answer);
    scoped(page) struct page page = {
        .out = &shown, .columns = columns, .compact = true, .label = ""};
    if (screen)
        add_quoted(&page, answer->data, SIZE_MAX);
    else
        append_escaped(&shown, answer->data);
    return print_bytes(&shown);
}
