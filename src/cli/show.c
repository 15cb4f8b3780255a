#include "cli/show.h"

#include "base/places.h"
#include "base/text.h"
#include "cli/verify.h"
#include "receipt/receipt.h"

static const char *receipt_of_run(struct arena *arena, const char *runs, const char *run_id)
{
    const char *path = arena_printf(arena, "%s/%s/receipt.json", runs, run_id);
    return access(path, F_OK) == 0 ? path : NULL;
}

/* A run that is still under way has a folder but no receipt, so it is passed over. */
static const char *latest_receipt(struct arena *arena, const char *runs)
{
    scoped(dir) DIR *dir = opendir(runs);
    const char *latest_id = "";
    const char *latest = NULL;
    for (const struct dirent *entry; dir && (entry = readdir(dir));) {
        const bool later = entry->d_name[0] != '.' && strcmp(entry->d_name, latest_id) > 0;
        const char *path = later ? receipt_of_run(arena, runs, entry->d_name) : NULL;
        if (path) {
            latest_id = arena_text(arena, entry->d_name);
            latest = path;
        }
    }
    return latest;
}

static const char *find_receipt(const struct arguments *arguments, struct error *error)
{
    const char *name = arguments->operands.count ? arguments->operands.items[0] : NULL;
    if (name && (text_equal(name, "-") || strchr(name, '/') || access(name, F_OK) == 0))
        return name;
    struct places places;
    if (places_find(arguments->arena, &places, error) < 0)
        return NULL;
    if (name)
        return receipt_of_run(arguments->arena, places.runs, name) ?: name;
    const char *latest = latest_receipt(arguments->arena, places.runs);
    if (!latest)
        error_set(error, REASON_LAUNCHER_ERROR,
                  "no run has left a receipt in %s; try tallybox run -- true, or name a receipt",
                  places.runs);
    return latest;
}

/* Another signer's receipt is shown, marked as unchecked. One that fails its check is not. */
static cJSON *open_for_showing(const struct arguments *arguments, struct summary *summary,
                               struct error *error)
{
    const char *named_key = arguments_get(arguments, "key");
    struct public_key key;
    const bool has_key = trusted_key_load(arguments, &key, error) == 0;
    if (named_key && !has_key)
        return NULL;

    scoped(buffer) struct buffer bytes = {0};
    struct statement statement = {0};
    int result = receipt_read(summary->path, &bytes, error);
    if (result == 0)
        result = has_key ? receipt_open(&bytes, &key, &statement, error) : ENVELOPE_OTHER_KEY;
    if (result == 0)
        summary->signer = named_key ?: "your own key";
    else if (result == ENVELOPE_OTHER_KEY && !named_key)
        result = receipt_open(&bytes, NULL, &statement, error);
    if (result < 0)
        error_wrap(error, REASON_LAUNCHER_ERROR, "%s", summary->path);
    return statement.predicate;
}

static bool wants_colour(void)
{
    const char *refusal = getenv("NO_COLOR");
    return isatty(STDOUT_FILENO) && !(refusal && *refusal) && !text_equal(getenv("TERM"), "dumb");
}

static int show_main(const struct arguments *arguments)
{
    struct error error;
    struct summary summary = {.path = find_receipt(arguments, &error), .colour = wants_colour()};
    scoped(json) cJSON *predicate =
        summary.path ? open_for_showing(arguments, &summary, &error) : NULL;
    if (!predicate) {
        print_message("%s", error.message);
        return EXIT_FAILURE;
    }
    summary.predicate = predicate;
    scoped(buffer) struct buffer text = {0};
    summary_render(&summary, &text);
    return print_bytes(&text) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct flag show_flags[] = {
    {"key", "PUB", "check the signature with this public key in place of your own", false},
    {0},
};

const struct subcommand subcommand_show = {
    .name = "show",
    .summary = "Summarise a receipt for people; the latest run's by default",
    .usage = "[--key PUB] [RECEIPT | RUN_ID]",
    .example = "tallybox show",
    .flags = {show_flags},
    .most_operands = 1,
    .main = show_main,
};
