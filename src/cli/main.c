#include "base/places.h"
#include "base/text.h"
#include "changes/land.h"
#include "cli/cli.h"
#include "config.h"

#include <fcntl.h>

static const struct subcommand *const subcommands[] = {
    &subcommand_task,   &subcommand_run,     &subcommand_init,    &subcommand_plan,
    &subcommand_why,    &subcommand_verify,  &subcommand_show,    &subcommand_diff,
    &subcommand_apply,  &subcommand_list,    &subcommand_prune,   &subcommand_keygen,
    &subcommand_expand, &subcommand_approve, &subcommand_qualify, &subcommand_doctor,
};

static int print_and_exit(const struct buffer *text)
{
    return print_bytes(text) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int print_overview(void)
{
    scoped(buffer) struct buffer text = {0};
    buffer_append_text(&text, "Run a command or a coding agent in a sandbox, and get a signed "
                              "receipt.\n\nUsage: tallybox COMMAND [ARGUMENTS]\n\nCommands:\n");
    for (size_t i = 0; i < COUNT(subcommands); i++)
        buffer_printf(&text, "  %-9s %s\n", subcommands[i]->name, subcommands[i]->summary);
    buffer_append_text(&text, "\nFlags:\n  --help    Print this page, or after a command its own\n"
                              "  --version Print the version\n\n"
                              "Example:\n  tallybox run -- make test && tallybox show\n");
    return print_and_exit(&text);
}

static int print_help(struct arena *arena, const struct subcommand *subcommand)
{
    scoped(buffer) struct buffer text = {0};
    buffer_printf(&text, "%s.\n\nUsage:\n", subcommand->summary);
    for (const char *form = subcommand->usage; *form;) {
        const size_t length = strcspn(form, "\n");
        buffer_printf(&text, "  tallybox %s %.*s\n", subcommand->name, (int)length, form);
        form += length + (form[length] == '\n');
    }
    buffer_append_text(&text, "\nFlags:\n");
    for (size_t i = 0; i < COUNT(subcommand->flags); i++)
        for (const struct flag *flag = subcommand->flags[i]; flag && flag->name; flag++)
            buffer_printf(&text, "  --%-21s %s%s\n",
                          arena_printf(arena, "%s %s", flag->name, flag->value ? flag->value : ""),
                          flag->help, flag->repeats ? " (repeatable)" : "");
    buffer_printf(&text, "  --%-21s print this page\n\nExample:\n  %s\n", "help",
                  subcommand->example);
    return print_and_exit(&text);
}

static const struct subcommand *find_subcommand(const char *name)
{
    struct suggestion suggestion = {.word = name};
    for (size_t i = 0; i < COUNT(subcommands); i++) {
        if (text_equal(subcommands[i]->name, name))
            return subcommands[i];
        suggestion_offer(&suggestion, subcommands[i]->name);
    }
    if (suggestion.best)
        print_message("unknown command \"%s\"; did you mean \"%s\"?", name, suggestion.best);
    else
        print_message("unknown command \"%s\"; see tallybox --help", name);
    return NULL;
}

/* Otherwise a key or a receipt could be opened as descriptor 1 and get the child's output. */
static int fill_standard_fds(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", fd ? O_WRONLY : O_RDONLY) != fd)
            return -1;
    return 0;
}

int main(int argc, char **argv)
{
    if (fill_standard_fds() < 0)
        return EXIT_REFUSED;
    if (argc < 2) {
        print_message("no command given; try tallybox run -- CMD, or see tallybox --help");
        return EXIT_USAGE;
    }
    if (text_equal(argv[1], "--version")) {
        scoped(buffer) struct buffer text = {0};
        buffer_append_text(&text, "tallybox " TALLYBOX_VERSION "\n");
        return print_and_exit(&text);
    }
    const bool asks_help =
        text_equal(argv[1], "--help") || text_equal(argv[1], "-h") || text_equal(argv[1], "help");
    if (asks_help && argc == 2)
        return print_overview();

    scoped(arena) struct arena arena = {0};
    struct arguments arguments = {.arena = &arena,
                                  .subcommand = find_subcommand(argv[asks_help ? 2 : 1])};
    if (!arguments.subcommand)
        return EXIT_USAGE;
    arguments_parse(&arguments, argv + 2);
    if (asks_help || arguments_get(&arguments, "help"))
        return print_help(&arena, arguments.subcommand);
    if (arguments.error.reason && !arguments.subcommand->reports_mistakes) {
        print_message("%s", arguments.error.message);
        return EXIT_USAGE;
    }
    struct places places;
    if (arguments.subcommand->recovers && places_find(&arena, &places, &(struct error){0}) == 0)
        landings_recover(places.state, print_notice);
    return arguments.subcommand->main(&arguments);
}
