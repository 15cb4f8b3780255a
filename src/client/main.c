/* tallybox-client: the commands for people, and all help. It never opens the private key. */
#include "base/path.h"
#include "base/places.h"
#include "base/text.h"
#include "changes/land.h"
#include "client/completions.h"
#include "client/errands.h"
#include "client/help.h"
#include "client/subcommands.h"

static int refuse_word(const char *word)
{
    struct suggestion suggestion = {.word = word};
    for (const struct subcommand *const *each = subcommands; *each; each++)
        suggestion_offer(&suggestion, (*each)->name);
    if (suggestion.best)
        print_message("unknown command \"%s\"; did you mean \"%s\"?", word, suggestion.best);
    else
        print_message("unknown command \"%s\"; see tallybox --help", word);
    return EXIT_USAGE;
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
    if (argc > 0 && text_equal(path_name(argv[0]), "tallybox-client")) {
        const int status = errand_run(argc - 1, argv + 1);
        return status < 0 ? refuse_direct_start() : status;
    }
    if (argc < 1 || argv[0][0] != '/')
        return refuse_direct_start();
    places_set_launcher(argv[0]);
    if (argc < 2) {
        print_message("no command given; try tallybox run -- CMD, or see tallybox --help");
        return EXIT_USAGE;
    }
    if (text_equal(argv[1], "--version"))
        return help_print_version();
    if (text_equal(argv[1], "--complete"))
        return completions_print(argv + 2);
    const bool help_first = text_among(argv[1], WORDS("--help", "-h", "help", "--help-all"));
    const bool help_all = text_equal(argv[1], "--help-all");
    if (help_first && argc == 2)
        return help_print_overview(help_all);

    scoped(arena) struct arena arena = {0};
    const char *word = argv[help_first ? 2 : 1];
    struct arguments arguments = {.arena = &arena, .subcommand = subcommand_named(word)};
    if (!arguments.subcommand)
        return refuse_word(word);
    arguments_parse(&arguments, argv + 2);
    if (help_first || arguments_ask_for_help(&arguments))
        return help_print(arguments.subcommand, help_all || arguments_get(&arguments, "help-all"));
    return arguments_dispatch(&arguments, recover_and_run);
}
