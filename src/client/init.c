#include "cli/request.h"
#include "client/settings.h"

static int contract_from_file(const char *path, const struct arguments *arguments,
                              struct buffer *bytes, struct error *error)
{
    scoped(json) cJSON *contract = NULL;
    if (settings_read_contract(path, &contract, error) < 0)
        return -1;
    return contract_apply_flags(contract, arguments, bytes, error);
}

static int init_main(const struct arguments *arguments)
{
    struct error error;
    scoped(buffer) struct buffer bytes = {0};
    struct arguments given = *arguments;
    /* With nothing to run, it is a contract to start from. */
    if (!given.command.count && !arguments_get(arguments, "agent"))
        list_add(given.arena, &given.command, "true");
    const char *from = arguments_get(arguments, "from");
    if (from && contract_from_file(from, arguments, &bytes, &error) < 0)
        return print_verdict(&error);
    if (!from && contract_from_flags(&given, &bytes, &error) < 0)
        return print_verdict(&error);
    scoped(contract) struct contract *checked = contract_parse(bytes.data, bytes.size, &error);
    if (!checked)
        return print_verdict(&error);
    return print_bytes(&bytes) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct flag init_flags[] = {
    {"from", "CONTRACT", .help = "start from this contract; - is stdin"},
    {0},
};

const struct subcommand subcommand_init = {
    .name = "init",
    .summary = "Print the contract that the flags mean",
    .usage = "[FLAGS] [-- CMD...]\n[FLAGS] --agent LANE --model MODEL --prompt TEXT\n--from "
             "CONTRACT [FLAGS]",
    .example = "tallybox init --deny .env -- make test > contract.json",
    .flags = {init_flags, contract_flags},
    .takes_command = true,
    .main = init_main,
};
