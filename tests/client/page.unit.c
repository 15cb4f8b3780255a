/* Rows that are fitted to a terminal, for any text and width. */
#include "base/text.h"
#include "client/columns.h"
#include "client/show_fields.h"
#include "support/check.h"
#include "support/seeded.h"

static const char *random_text(struct arena *arena)
{
    static const char *const pieces[] = {"a",      "word",       " ",    "  ",
                                         "\u6f22", "e\u0301",    "\xff", "\033[2J",
                                         "\u202e", "\U0001f600", "\n"};
    const char *text = "";
    for (size_t count = pick(60); count > 0; count--)
        text = arena_printf(arena, "%s%s", text, pieces[pick(COUNT(pieces))]);
    return text;
}

static bool fits(size_t columns, size_t most_rows)
{
    scoped(buffer) struct buffer out = {0};
    scoped(page) struct page page = {.out = &out, .columns = columns, .compact = true, .label = ""};
    const char *text = random_text(&page.arena);
    page_fit(&page, TONE_PLAIN, "| ", most_rows, text);
    const char *shown = "";
    size_t rows = 0;
    char *rest = out.data;
    for (const char *row; (row = strsep(&rest, "\n")) && rest; rows++) {
        if (columns_of(row) >= columns || !text_equal(row, page_printable(&page, row)))
            return false;
        shown = arena_printf(&page.arena, "%s%s", shown, strchr(row, '|') + 1);
    }
    return rows == most_rows ||
           (rows < most_rows &&
            text_equal(text_replace(&page.arena, shown, " ", ""),
                       text_replace(&page.arena, page_printable(&page, text), " ", "")));
}

static void check_output(const char *output, const char *expected, const char *name)
{
    scoped(buffer) struct buffer out = {0};
    scoped(page) struct page page = {.out = &out, .compact = true, .label = ""};
    add_output_rows(&page, output, 2, 1);
    check_text(text_replace(&page.arena, buffer_text(&out), "         | ", ""), expected, name);
}

int main(void)
{
    bool all_fit = true;
    for (int i = 0; i < 3000; i++)
        all_fit = all_fit && fits(14 + pick(70), pick(2) ? SIZE_MAX : 1 + pick(3));
    check(all_fit,
          "no row is too wide or steers, and only the last row that is allowed loses text");
    check(columns_of("a\u6f22e\u0301\U0001f600") == 6,
          "wide and combining characters are measured");
    check_output("one\n\033[1;32mtwo\033[0m\r\n\n10%\r99%\033[", "two\n99%\n",
                 "output loses its colours, its blank lines and what was overwritten");
    check_output("\033]0;title\a", "\\x1b]0;title\\x07\n", "other control sequences are escaped");
    return check_finish();
}
