#include "client/task_summary.h"

#include "base/text.h"
#include "client/show_fields.h"

enum {
    FILES_LISTED_MAX = 10
};

static void print_files(struct page *page, const struct stage_record *stage, bool applied)
{
    const size_t count = stage->files.count;
    if (!count) {
        print_message("no file changed");
        return;
    }
    print_message("%s %s:", page_plural(page, count, "file"),
                  applied ? "changed in the workspace" : "held back in a patch");
    for (size_t i = 0; i < count && i < FILES_LISTED_MAX; i++) {
        const struct staged_file *file = &stage->files.items[i];
        print_message("  %-9s %s",
                      !file->before.mode ? "added"
                      : file->after.mode ? "modified"
                                         : "deleted",
                      file->path);
    }
    if (count > FILES_LISTED_MAX)
        print_message("  and %s more", page_count(page, count - FILES_LISTED_MAX));
}

/* The cost of all tries together. */
static void print_cost(struct page *page, const struct attempt *attempts, size_t count)
{
    uint64_t tokens = 0;
    double dollars = 0;
    bool observed = false;
    bool priced = true;
    bool complete = true;
    for (size_t i = 0; i < count; i++) {
        const cJSON *usage = json_at(attempts[i].run.predicate, "/usage/observed");
        const cJSON *cost = json_get(usage, "cost_usd");
        if (!cJSON_IsObject(usage))
            continue;
        observed = true;
        tokens += count_of(usage, "total_tokens");
        complete = complete && json_get_flag(usage, "complete");
        priced = priced && cJSON_IsNumber(cost);
        dollars += cJSON_IsNumber(cost) ? cost->valuedouble : 0;
    }
    if (!observed)
        print_message("cost: not observed");
    else
        print_message("cost: %s%s, %s", complete ? "" : "at least ",
                      page_plural(page, tokens, "token"),
                      priced ? dollars_text(&page->arena, dollars) : "with no known price");
}

static void print_next(const struct saved_run *run, bool applied)
{
    if (!run->stage.files.count)
        print_message("next: tallybox show %s", run->id);
    else if (applied)
        print_message(
            "next: review it with `tallybox diff %s`; `tallybox apply --reverse` undoes it",
            run->id);
    else
        print_message("next: tallybox diff %s && %s", run->id,
                      saved_run_apply_command(run->arena, run->predicate));
}

void task_summary_print(const struct task_order *order, const struct attempt *attempts,
                        const struct attempt *shown, bool applied)
{
    const struct saved_run *run = &shown->run;
    struct page page = {0};
    if (!run->predicate || order->quiet ||
        json_text_is(run->predicate, "outcome", outcome_name(OUTCOME_REFUSED)))
        return;
    if (run->staged)
        print_files(&page, &run->stage, applied);
    print_cost(&page, attempts, order->tries);
    print_next(run, applied);
    arena_release(&page.arena);
}
