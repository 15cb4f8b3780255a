#include "client/show.h"

#include "base/places.h"
#include "base/text.h"
#include "client/history.h"
#include "client/receipts.h"
#include "client/show_commit.h"
#include "client/show_page.h"
#include "receipt/receipt.h"

/* Another signer's receipt is shown, marked as unchecked. One that fails its check is not. */
static int show_receipt(struct summary *summary, const struct public_keys *keys, bool allows_others,
                        struct buffer *out, struct error *error)
{
    scoped(buffer) struct buffer bytes = {0};
    struct statement statement = {0};
    int result = receipt_read(summary->path, &bytes, error);
    if (result == 0)
        result = receipt_open(&bytes, keys, &statement, error);
    if (result == ENVELOPE_OTHER_KEY && allows_others) {
        summary->signer = NULL;
        result = receipt_open(&bytes, NULL, &statement, error);
    }
    if (result < 0)
        return fail_wrap(error, REASON_LAUNCHER_ERROR, "%s", summary->path);
    summary->predicate = statement.predicate;
    summary_render(summary, out);
    json_release(&statement.predicate);
    return 0;
}

bool wants_colour(void)
{
    return page_wants_colour(STDOUT_FILENO);
}

/* A name is taken for a commit only if it is neither a file's nor a run's. */
static int render(const struct arguments *arguments, struct buffer *out, struct error *error)
{
    struct arena *arena = arguments->arena;
    const char *name = arguments->operands.count ? arguments->operands.items[0] : NULL;
    const struct strings key_paths = arguments_get_all(arguments, "key");
    struct summary summary = {.signer = "your own key",
                              .colour = wants_colour(),
                              .markdown = arguments_get(arguments, "markdown")};
    struct public_keys keys = {0};
    struct places places;
    if (key_paths.count)
        summary.signer = key_paths.count == 1 ? key_paths.items[0] : "one of the given keys";
    if (trusted_keys_load(arguments, &keys, error) < 0 && key_paths.count)
        return -1;
    if (places_find(arena, &places, error) == 0) {
        summary.runs = places.runs;
        summary.home = places.home;
    }
    summary.path = history_resolve(arena, &(struct run_query){.name = name}, error);
    const bool is_receipt =
        summary.path && (text_equal(name, "-") || access(summary.path, F_OK) == 0);
    const char *commit = name && !is_receipt ? show_find_commit(arena, name) : NULL;
    if (commit)
        return show_commit(commit, &keys, !key_paths.count, &summary, out, error);
    if (summary.path && show_receipt(&summary, &keys, !key_paths.count, out, error) == 0)
        return 0;
    if (name && !is_receipt)
        error_set(error, error->reason, "%s; git finds no such commit here either", error->message);
    return -1;
}

static int show_main(const struct arguments *arguments)
{
    scoped(buffer) struct buffer text = {0};
    struct error error;
    if (render(arguments, &text, &error) < 0) {
        print_message("%s", error.message);
        return EXIT_FAILURE;
    }
    return print_bytes(&text) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct flag show_flags[] = {
    KEY_FLAG,
    {"markdown", .help = "print Markdown, for a CI job's page or a pull request"},
    {0},
};

const struct subcommand subcommand_show = {
    .name = "show",
    .summary = "Summarise a run, by default the latest, or a commit's proof",
    .usage = "[--key PUB] [--markdown] [RECEIPT | RUN | COMMIT]",
    .example = "tallybox show",
    .flags = {show_flags},
    .most_operands = 1,
    .operand_completes = COMPLETE_FILE,
    .recovers = true,
    .main = show_main,
};
