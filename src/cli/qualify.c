#include "run/qualify.h"
#include "cli/caller.h"
#include "cli/cli.h"

static cJSON *qualify(const struct arguments *arguments, struct error *error)
{
    struct places places;
    struct caller caller;
    if (places_find(arguments->arena, &places, error) < 0 ||
        caller_detach(&caller, false, error) < 0)
        return NULL;
    const struct qualify_request request = {
        .lane = arguments->operands.items[0],
        .executable = arguments_get(arguments, "executable"),
        .model = arguments_get(arguments, "model"),
        .live = arguments_get(arguments, "live"),
        .context = {.places = &places,
                    .key_path = arguments_get(arguments, "key"),
                    .external_owner = arguments_get(arguments, "external-owner"),
                    .allow_bypass = arguments_get(arguments, "allow-bypass")},
    };
    scoped(signing_key) struct signing_key key = {0};
    const char *key_path = request.context.key_path;
    if (key_path && signing_key_load(key_path, &key, error) < 0)
        return NULL;
    if (!key_path && signing_key_load_or_create(places.default_key, &key, error) < 0)
        return NULL;
    return qualify_now(&request, &key, &caller, error);
}

int qualify_main(const struct arguments *arguments)
{
    if (arguments_get(arguments, "model") && !arguments_get(arguments, "live")) {
        print_message("--model is for --live: a scripted run has its own; add --live, or drop it");
        return EXIT_USAGE;
    }
    struct error error = {0};
    scoped(json) cJSON *record = qualify(arguments, &error);
    if (record)
        return print_json(record, JSON_INDENTED) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
    return print_verdict(&error);
}
