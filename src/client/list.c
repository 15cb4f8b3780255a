#include "base/directory.h"
#include "base/path.h"
#include "base/places.h"
#include "base/text.h"
#include "cli/cli.h"
#include "client/history.h"
#include "client/show_fields.h"
#include "receipt/usage.h"

#define ROW "%-31s  %-9s  %5s  %10s  %8s  %-7s  %s"

static const char *count_or_dash(struct page *page, const cJSON *summary, const char *key)
{
    uint64_t count;
    return json_get_count(summary, key, &count) ? page_count(page, count) : "-";
}

static void append_row(struct buffer *out, const cJSON *summary)
{
    struct page page = {0};
    const cJSON *cost = json_get(summary, "cost_usd");
    const cJSON *applied = json_get(summary, "applied");
    const char *state = cJSON_IsTrue(applied) ? "yes" : cJSON_IsFalse(applied) ? "no" : "-";
    text_append_printable(
        out, arena_printf(&page.arena, ROW, text_of(summary, "run_id"), text_of(summary, "outcome"),
                          count_or_dash(&page, summary, "files"),
                          count_or_dash(&page, summary, "tokens"),
                          cJSON_IsNumber(cost) ? dollars_text(&page.arena, cost->valuedouble) : "-",
                          state, json_get_text(summary, "folder") ?: "-"));
    arena_release(&page.arena);
}

static int list_main(const struct arguments *arguments)
{
    struct places places;
    struct error error;
    scoped(buffer) struct buffer out = {0};
    const bool as_json = arguments_get(arguments, "json");
    if (places_find(arguments->arena, &places, &error) < 0) {
        print_message("%s", error.message);
        return EXIT_FAILURE;
    }
    if (!as_json)
        buffer_printf(&out, ROW "\n", "RUN", "OUTCOME", "FILES", "TOKENS", "COST", "APPLIED",
                      "FOLDER");
    const struct strings ids = directory_names(arguments->arena, places.runs);
    list_each (id, &ids) {
        scoped(json) cJSON *summary = history_read(path_join(arguments->arena, places.runs, *id));
        if (!summary)
            continue;
        if (as_json)
            json_print(&out, summary, JSON_COMPACT);
        else
            append_row(&out, summary);
        buffer_append_text(&out, "\n");
    }
    return print_bytes(&out) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct flag list_flags[] = {
    {"json", .help = "print each run as a line of JSON"},
    {0},
};

const struct subcommand subcommand_list = {
    .name = "list",
    .summary = "List past runs, the latest last",
    .usage = "[--json]",
    .example = "tallybox list | tail",
    .flags = {list_flags},
    .recovers = true,
    .main = list_main,
};
