#include "client/completions.h"

#include "agent/lane_load.h"
#include "base/text.h"
#include "client/help.h"
#include "client/subcommands.h"

struct offer {
    struct arena arena;
    enum completion kind;
    struct buffer words;
};

static void offer_release(struct offer *offer)
{
    arena_release(&offer->arena);
    buffer_release(&offer->words);
}

/* By what --help calls the value. */
static enum completion completion_of(const char *value)
{
    static const struct {
        const char *value;
        enum completion kind;
    } kinds[] = {
        {"FILE", COMPLETE_FILE},     {"PATH", COMPLETE_FILE},
        {"PUB", COMPLETE_FILE},      {"KEY", COMPLETE_FILE},
        {"CONTRACT", COMPLETE_FILE}, {"SOCKET", COMPLETE_FILE},
        {"DIR", COMPLETE_DIRECTORY}, {"HOST", COMPLETE_HOST},
        {"LANE", COMPLETE_LANE},     {"NAME[=VALUE]", COMPLETE_VARIABLE},
    };
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (text_equal(kinds[i].value, value))
            return kinds[i].kind;
    return COMPLETE_NOTHING;
}

static void offer_value(struct offer *offer, enum completion kind, const char *const *choices)
{
    struct places places;
    if (kind == COMPLETE_LANE &&
        places_find_installation(&offer->arena, &places, &(struct error){0}) == 0)
        choices = shipped_lanes(&offer->arena, &places).items;
    if (!choices)
        offer->kind = kind;
    for (; choices && *choices; choices++)
        if (**choices)
            buffer_printf(&offer->words, "%s\n", *choices);
}

static void offer_flag(struct offer *offer, const struct flag *flag)
{
    buffer_printf(&offer->words, "--%s\t%s\n", flag->name, flag->help);
}

static void offer_first_word(struct offer *offer, const char *current)
{
    if (*current == '-') {
        buffer_append_text(&offer->words, "--help\tlist the commands\n"
                                          "--help-all\tlist the commands and their arguments\n"
                                          "--version\tprint the version\n");
        return;
    }
    for (const struct subcommand *const *each = subcommands; *each; each++)
        buffer_printf(&offer->words, "%s\t%s\n", (*each)->name, (*each)->summary);
}

static void offer_argument(struct offer *offer, const struct arguments *given, const char *previous,
                           const char *current)
{
    const struct subcommand *subcommand = given->subcommand;
    const struct flag_list flags = subcommand_flags(&offer->arena, subcommand);
    list_each (flag, &flags) {
        const char *word = arena_printf(&offer->arena, "--%s", flag->name);
        const bool is_joined = text_starts(current, word) && current[strlen(word)] == '=';
        if (flag->value && (is_joined || text_equal(previous, word))) {
            offer_value(offer, completion_of(flag->value), flag->choices);
            return;
        }
    }
    if (*current != '-' && given->operands.count < subcommand->most_operands) {
        offer_value(offer, subcommand->operand_completes, NULL);
        return;
    }
    list_each (flag, &flags)
        if (flag->repeats || !arguments_get(given, flag->name))
            offer_flag(offer, flag);
    for (const struct flag *flag = help_flags; flag->name; flag++)
        offer_flag(offer, flag);
}

int completions_print(char **words)
{
    static const char *const kinds[] = {
        [COMPLETE_NOTHING] = "words",         [COMPLETE_FILE] = "files",
        [COMPLETE_DIRECTORY] = "directories", [COMPLETE_HOST] = "hosts",
        [COMPLETE_VARIABLE] = "variables",    [COMPLETE_LANE] = "words",
    };
    scoped(offer) struct offer offer = {0};
    struct arguments given = {.arena = &offer.arena, .subcommand = subcommand_named(words[0])};
    size_t count = 0;
    while (words[count])
        count++;
    if (count < 2) {
        offer_first_word(&offer, words[0] ?: "");
    } else if (given.subcommand) {
        const char *current = words[count - 1];
        words[count - 1] = NULL;
        arguments_parse(&given, words + 1);
        offer_argument(&offer, &given, words[count - 2], current);
    }
    scoped(buffer) struct buffer out = {0};
    buffer_printf(&out, "%s\n%s", kinds[offer.kind], buffer_text(&offer.words));
    return print_bytes(&out) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
