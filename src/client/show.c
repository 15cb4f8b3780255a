#include "client/show.h"

#include "base/places.h"
#include "base/text.h"
#include "client/history.h"
#include "client/receipts.h"
#include "client/show_page.h"
#include "receipt/receipt.h"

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
    if (result == 0 && has_key)
        result = receipt_open(&bytes, &key, &statement, error);
    else if (result == 0)
        result = ENVELOPE_OTHER_KEY;
    if (result == 0)
        summary->signer = named_key ?: "your own key";
    else if (result == ENVELOPE_OTHER_KEY && !named_key)
        result = receipt_open(&bytes, NULL, &statement, error);
    if (result < 0)
        error_wrap(error, REASON_LAUNCHER_ERROR, "%s", summary->path);
    return statement.predicate;
}

bool wants_colour(void)
{
    return page_wants_colour(STDOUT_FILENO);
}

static int show_main(const struct arguments *arguments)
{
    struct error error;
    const struct run_query query = {.name = arguments->operands.count ? arguments->operands.items[0]
                                                                      : NULL};
    struct summary summary = {.path = history_resolve(arguments->arena, &query, &error),
                              .colour = wants_colour(),
                              .markdown = arguments_get(arguments, "markdown")};
    struct places places;
    struct error ignored;
    if (places_find(arguments->arena, &places, &ignored) == 0) {
        summary.runs = places.runs;
        summary.home = places.home;
    }
    scoped(json) cJSON *predicate = NULL;
    if (summary.path)
        predicate = open_for_showing(arguments, &summary, &error);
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
    {"key", "PUB", .help = "check the signature with this public key in place of your own"},
    {"markdown", .help = "print Markdown, for a CI job's page or a pull request"},
    {0},
};

const struct subcommand subcommand_show = {
    .name = "show",
    .summary = "Summarise a receipt for people; this workspace's latest by default",
    .usage = "[--key PUB] [--markdown] [RECEIPT | RUN]",
    .example = "tallybox show",
    .flags = {show_flags},
    .most_operands = 1,
    .operand_completes = COMPLETE_FILE,
    .recovers = true,
    .main = show_main,
};
