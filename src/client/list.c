#include "base/directory.h"
#include "base/path.h"
#include "base/places.h"
#include "cli/cli.h"
#include "client/columns.h"
#include "client/history.h"
#include "client/list_table.h"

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
    scoped(page) struct page page = {.out = &out,
                                     .colour = page_wants_colour(STDOUT_FILENO),
                                     .columns = terminal_columns(STDOUT_FILENO)};
    struct run_table table = {.page = &page, .home = places.home};
    const struct strings ids = directory_names(arguments->arena, places.runs);
    list_each (id, &ids) {
        scoped(json) cJSON *summary = history_read(path_join(arguments->arena, places.runs, *id));
        if (summary && as_json) {
            json_print(&out, summary, JSON_COMPACT);
            buffer_append_text(&out, "\n");
        } else if (summary) {
            run_table_add(&table, summary);
        }
    }
    if (!as_json)
        run_table_write(&table);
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
    .example = "tallybox list | grep rejected",
    .flags = {list_flags},
    .recovers = true,
    .main = list_main,
};
