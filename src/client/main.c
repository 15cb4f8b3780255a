/* tallybox-client: the commands for people, and all help. It never opens the private key. */
#include "base/path.h"
#include "base/places.h"
#include "base/text.h"
#include "changes/land.h"
#include "cli/cli.h"
#include "config.h"

extern const struct subcommand subcommand_init, subcommand_why, subcommand_verify, subcommand_show,
    subcommand_doctor, subcommand_task, subcommand_diff, subcommand_apply, subcommand_list,
    subcommand_prune;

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

/* The launcher gives its own path as argv[0], and keeps its own subcommands for itself. */
static int refuse_direct_start(void)
{
    print_message("tallybox-client is started by `tallybox`, not by hand");
    return EXIT_USAGE;
}

static int recover_and_run(const struct arguments *arguments)
{
    struct places places;
    if (!arguments->subcommand->main)
        return refuse_direct_start();
    if (arguments->subcommand->recovers &&
        places_find(arguments->arena, &places, &(struct error){0}) == 0)
        landings_recover(places.state, print_notice);
    return arguments->subcommand->main(arguments);
}

int main(int argc, char **argv)
{
    if (argc < 1 || argv[0][0] != '/' || text_equal(path_name(argv[0]), "tallybox-client"))
        return refuse_direct_start();
    places_set_launcher(argv[0]);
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
    if (asks_help || arguments_ask_for_help(&arguments))
        return print_help(&arena, arguments.subcommand);
    return arguments_dispatch(&arguments, recover_and_run);
}
