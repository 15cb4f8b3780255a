#include "base/text.h"
#include "cli/cli.h"

const char *arguments_get(const struct arguments *arguments, const char *name)
{
    list_each (flag, &arguments->flags)
        if (text_equal(flag->name, name))
            return flag->value;
    return NULL;
}

struct strings arguments_get_all(const struct arguments *arguments, const char *name)
{
    struct strings values = {0};
    list_each (flag, &arguments->flags)
        if (text_equal(flag->name, name))
            list_add(arguments->arena, &values, flag->value);
    return values;
}

/* Parsing goes on after a mistake, so that a refusal's receipt still goes where it was asked to. */
PRINTF(2, 3) static void note_mistake(struct arguments *arguments, const char *format, ...)
{
    if (arguments->error.reason)
        return;
    error_set_variadic(&arguments->error, REASON_INVALID_CONTRACT, format);
}

static const struct flag *find_flag(struct arguments *arguments, const char *word, const char *name)
{
    const struct subcommand *subcommand = arguments->subcommand;
    struct suggestion suggestion = {.word = name};
    for (size_t i = 0; i < COUNT(subcommand->flags); i++) {
        for (const struct flag *flag = subcommand->flags[i]; flag && flag->name; flag++) {
            if (text_starts(word, "--") && text_equal(flag->name, name))
                return flag;
            suggestion_offer(&suggestion, flag->name);
        }
    }
    if (suggestion.best)
        note_mistake(arguments, "unknown flag %s; did you mean --%s?", word, suggestion.best);
    else
        note_mistake(arguments, "unknown flag %s; %ssee tallybox %s --help", word,
                     subcommand->takes_command ? "a command goes after --; " : "",
                     subcommand->name);
    return NULL;
}

/* Returns how many of the words after the first it used. */
static size_t parse_flag(struct arguments *arguments, char *const *words)
{
    const char *name = words[0] + strspn(words[0], "-");
    const char *equals = strchr(name, '=');
    name = arena_bytes(arguments->arena, name, strcspn(name, "="));
    const struct flag *flag = find_flag(arguments, words[0], name);
    if (!flag)
        return 0;

    const char *value = flag->value ? words[1] : "";
    if (equals)
        value = equals + 1;
    if (!value || (!equals && text_equal(value, "--"))) {
        note_mistake(arguments, "--%s needs a value: --%s %s", name, name, flag->value);
        return 0;
    }
    if (equals && !flag->value)
        note_mistake(arguments, "--%s takes no value", name);
    else if (!flag->repeats && arguments_get(arguments, name))
        note_mistake(arguments, "--%s is given twice; keep one", name);
    else
        list_add(arguments->arena, &arguments->flags, (struct flag_value){flag->name, value});
    return flag->value && !equals;
}

void arguments_parse(struct arguments *arguments, char *const *words)
{
    const struct subcommand *subcommand = arguments->subcommand;
    for (; *words && !text_equal(*words, "--"); words++) {
        if (text_equal(*words, "--help") || text_equal(*words, "-h"))
            list_add(arguments->arena, &arguments->flags, (struct flag_value){"help", ""});
        else if (text_equal(*words, "--help-all"))
            list_add(arguments->arena, &arguments->flags, (struct flag_value){"help-all", ""});
        else if ((*words)[0] == '-' && (*words)[1])
            words += parse_flag(arguments, words);
        else
            list_add(arguments->arena, &arguments->operands, *words);
    }
    struct strings *rest = subcommand->takes_command ? &arguments->command : &arguments->operands;
    while (*words && *++words)
        list_add(arguments->arena, rest, *words);

    if (arguments->operands.count < subcommand->least_operands)
        note_mistake(arguments, "usage: tallybox %s %s", subcommand->name, subcommand->usage);
    else if (arguments->operands.count > subcommand->most_operands)
        note_mistake(arguments, "unexpected argument \"%s\"; %ssee tallybox %s --help",
                     arguments->operands.items[subcommand->most_operands],
                     subcommand->takes_command ? "a command goes after --; " : "",
                     subcommand->name);
}

bool arguments_ask_for_help(const struct arguments *arguments)
{
    return arguments_get(arguments, "help") || arguments_get(arguments, "help-all");
}

int arguments_dispatch(const struct arguments *arguments, subcommand_main *code)
{
    if (!arguments->error.reason || arguments->subcommand->reports_mistakes)
        return code(arguments);
    print_message("%s", arguments->error.message);
    return EXIT_USAGE;
}
