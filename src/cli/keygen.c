#include "cli/cli.h"
#include "receipt/keys.h"

static int keygen_main(const struct arguments *arguments)
{
    struct error error;
    scoped(signing_key) struct signing_key key = {0};
    if (signing_key_create(arguments->operands.items[0], &key, &error) == 0)
        return EXIT_SUCCESS;
    print_message("%s", error.message);
    return EXIT_FAILURE;
}

const struct subcommand subcommand_keygen = {
    .name = "keygen",
    .summary = "Write a private key to PATH and its public key to PATH.pub",
    .usage = "PATH",
    .example = "tallybox keygen ci-key",
    .least_operands = 1,
    .most_operands = 1,
    .main = keygen_main,
};
