#include "cli/cli.h"
#include "receipt/keys.h"

static int print_public_half(const struct signing_key *key)
{
    scoped(buffer) struct buffer text = {0};
    const struct public_key public = signing_key_public(key);
    pem_write(&text, KEY_PUBLIC, public.bytes);
    return print_bytes(&text) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

int keygen_main(const struct arguments *arguments)
{
    const char *path = arguments->operands.items[0];
    struct error error;
    scoped(signing_key) struct signing_key key = {0};
    if (arguments_get(arguments, "public")) {
        if (signing_key_load(path, &key, &error) == 0)
            return print_public_half(&key);
    } else if (signing_key_create(path, &key, &error) == 0) {
        return EXIT_SUCCESS;
    }
    print_message("%s", error.message);
    return EXIT_FAILURE;
}
