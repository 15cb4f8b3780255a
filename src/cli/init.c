#include "cli/request.h"

static int init_main(const struct arguments *arguments)
{
    struct error error;
    scoped(buffer) struct buffer bytes = {0};
    struct arguments given = *arguments;
    /* With nothing to run, it is a contract to start from. */
    if (!given.command.count && !arguments_get(arguments, "agent"))
        list_add(given.arena, &given.command, "true");
    if (contract_from_flags(&given, &bytes, &error) < 0)
        return print_verdict(&error);
    scoped(contract) struct contract *checked = contract_parse(bytes.data, bytes.size, &error);
    if (!checked)
        return print_verdict(&error);
    return print_bytes(&bytes) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct subcommand subcommand_init = {
    .name = "init",
    .summary = "Print the contract that the flags mean",
    .usage = "[FLAGS] [-- CMD...]\n[FLAGS] --agent LANE --model MODEL --prompt TEXT",
    .example = "tallybox init --deny .env -- make test > contract.json",
    .flags = {contract_flags},
    .takes_command = true,
    .main = init_main,
};
