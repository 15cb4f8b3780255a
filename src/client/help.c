#include "client/help.h"

#include "client/subcommands.h"
#include "config.h"

#include <string.h>

enum {
    PAGE_WIDTH = 80,
    HELP_COLUMN = 24,
};

static const char *const headings[GROUP_COUNT] = {
    [GROUP_OWN] = "Flags",
    [GROUP_AGENT] = "Agent",
    [GROUP_FILES] = "Files",
    [GROUP_NETWORK] = "Network and environment",
    [GROUP_CHECK] = "Staging and checks",
    [GROUP_LIMITS] = "Limits",
    [GROUP_PROVIDER] = "Provider and usage",
    [GROUP_OUTPUT] = "Receipt and output",
    [GROUP_AUTHORITY] = "Authority",
};

const struct flag help_flags[] = {
    {"help", .help = "print the usage and the common flags"},
    {"help-all", .help = "print every flag"},
    {0},
};

static int print_page(const struct buffer *page)
{
    return print_bytes(page) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

int help_print_version(void)
{
    scoped(buffer) struct buffer page = {0};
    buffer_append_text(&page, "tallybox " TALLYBOX_VERSION "\n");
    return print_page(&page);
}

static void append_usage(struct buffer *page, const struct subcommand *subcommand)
{
    for (const char *form = subcommand->usage; *form;) {
        const size_t length = strcspn(form, "\n");
        buffer_printf(page, "  tallybox %s %.*s\n", subcommand->name, (int)length, form);
        form += length + (form[length] == '\n');
    }
}

int help_print_overview(bool all)
{
    scoped(buffer) struct buffer page = {0};
    buffer_append_text(&page,
                       "Run a command or a coding agent in a sandbox, and get a signed receipt.\n"
                       "Usage: tallybox COMMAND [ARGUMENTS | --help], or tallybox --version\n"
                       "Commands:\n");
    for (const struct subcommand *const *each = subcommands; *each; each++)
        buffer_printf(&page, "  %-8s %s\n", (*each)->name, (*each)->summary);
    if (all) {
        buffer_append_text(&page,
                           "\nTheir arguments; tallybox COMMAND --help-all has every flag:\n");
        for (const struct subcommand *const *each = subcommands; *each; each++)
            append_usage(&page, *each);
    }
    buffer_append_text(&page, "\nExample: tallybox run -- make test && tallybox show\n");
    return print_page(&page);
}

/* Its help goes in a column of its own, and on to more lines where it is too long for one. */
static void append_flag(struct buffer *page, const struct flag *flag)
{
    const size_t start = page->size;
    buffer_printf(page, "  --%s%s%s", flag->name, flag->value ? " " : "", flag->value ?: "");
    size_t column = page->size - start;
    if (column >= HELP_COLUMN) {
        buffer_append_text(page, "\n");
        column = 0;
    }
    scoped(buffer) struct buffer help = {0};
    buffer_printf(&help, "%s%s", flag->help, flag->repeats ? " (repeatable)" : "");
    for (const char *rest = help.data; *rest; column = 0) {
        const size_t room = PAGE_WIDTH - HELP_COLUMN;
        const char *space = strlen(rest) > room ? memrchr(rest, ' ', room + 1) : NULL;
        const size_t length = space ? (size_t)(space - rest) : strlen(rest);
        buffer_printf(page, "%*s%.*s\n", (int)(HELP_COLUMN - column), "", (int)length, rest);
        rest += length + (space != NULL);
    }
}

static bool is_common(const struct subcommand *subcommand, const struct flag *flag)
{
    if (subcommand->common)
        return text_among(flag->name, subcommand->common);
    return flag->common || flag->group == GROUP_OWN;
}

/* The short page has no room for an empty line between its groups. */
static void append_groups(struct buffer *page, const struct flag_list *flags, bool all)
{
    bool is_first = true;
    for (enum flag_group group = GROUP_OWN; group < GROUP_COUNT; group++) {
        bool has_heading = false;
        list_each (flag, flags) {
            if (flag->group != group || !(all || flag->common))
                continue;
            if (!has_heading)
                buffer_printf(page, "%s%s:\n", all || is_first ? "\n" : "", headings[group]);
            has_heading = true;
            is_first = false;
            append_flag(page, flag);
        }
    }
}

int help_print(const struct subcommand *subcommand, bool all)
{
    scoped(arena) struct arena arena = {0};
    scoped(buffer) struct buffer page = {0};
    const struct flag_list flags = subcommand_flags(&arena, subcommand);
    bool has_more = false;
    list_each (flag, &flags) {
        flag->common = is_common(subcommand, flag);
        has_more = has_more || !flag->common;
    }

    buffer_printf(&page, "%s.\n\nUsage:\n", subcommand->summary);
    append_usage(&page, subcommand);
    if (has_more && !all)
        buffer_printf(&page, "  tallybox %s --help-all    (lists all %zu flags)\n",
                      subcommand->name, flags.count);
    append_groups(&page, &flags, all);
    if (all) {
        buffer_append_text(&page, "\nHelp:\n");
        for (const struct flag *flag = help_flags; flag->name; flag++)
            append_flag(&page, flag);
    }
    buffer_printf(&page, "\nExample:\n  %s\n", subcommand->example);
    return print_page(&page);
}
