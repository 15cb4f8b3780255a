#include "client/show_checks.h"

#include "base/text.h"

enum {
    TAIL_LINES = 8,
    ROWS_EACH = 3,
};

static void add_tail(struct page *page, const cJSON *job)
{
    add_output_rows(page, json_get_text(job, "tail") ?: "", TAIL_LINES, ROWS_EACH);
}

static const char *result_of(struct page *page, const cJSON *job)
{
    const cJSON *exit = json_get(job, "exit");
    if (exit_is_zero(exit))
        return "passed";
    return arena_printf(&page->arena, "failed (%s)", ending_of(page, exit));
}

static bool was_cut_short(const cJSON *predicate, const cJSON *job)
{
    return count_of(json_get(job, "exit"), "signal") &&
           json_text_is(predicate, "outcome", outcome_name(OUTCOME_CANCELLED));
}

void add_check(struct page *page, const cJSON *predicate)
{
    struct arena *arena = &page->arena;
    const cJSON *check = json_get(predicate, "acceptance");
    const cJSON *pristine = json_get(check, "pristine");
    const bool passed = exit_is_zero(json_get(check, "exit"));
    const char *command = typed_command_of(page, json_get(check, "command"));
    const bool was_cancelled = was_cut_short(predicate, check);
    int last_checked = 0;
    int count = 0;
    each_element (round, json_get(predicate, "rounds")) {
        count++;
        if (cJSON_IsObject(json_get(round, "acceptance")))
            last_checked = count;
    }
    page_fit(page, passed ? TONE_GOOD : TONE_BAD, "", ROWS_EACH,
             arena_printf(arena, "%s%s%s%s%s", was_cancelled ? "cut short" : result_of(page, check),
                          json_text_is(check, "on", "commit") ? " on the last commit" : "",
                          count > 1 ? arena_printf(arena, " in round %d", last_checked) : "",
                          *command ? ": " : "", command));
    if (!was_cancelled)
        add_tail(page, check);
    if (!cJSON_IsObject(pristine) || exit_is_zero(json_get(pristine, "exit")))
        return;
    page_fit(page, TONE_BAD, "", ROWS_EACH,
             arena_printf(arena, "%s with its own files as they were", result_of(page, pristine)));
    add_tail(page, pristine);
}

void add_setup(struct page *page, const cJSON *predicate)
{
    const cJSON *setup = json_get(predicate, "setup");
    const char *state = json_get_flag(setup, "cached") ? "cached" : "did not run";
    const cJSON *failed = NULL;
    uint64_t again = 0;
    each_element (run, json_get(setup, "runs")) {
        failed = exit_is_zero(json_get(run, "exit")) ? NULL : run;
        if (json_get_flag(run, "patched"))
            again++;
        else
            state = arena_printf(&page->arena, "ran in %s",
                                 page_duration(page, count_of(run, "wall_ms")));
    }
    if (was_cut_short(predicate, failed))
        state = "cut short";
    else if (failed)
        state = arena_printf(&page->arena, "%s%s", result_of(page, failed),
                             again ? " on the changed files" : "");
    else if (again)
        state = arena_printf(&page->arena, "%s, and ran again for the check", state);
    page_fit(page, failed ? TONE_BAD : TONE_PLAIN, "", ROWS_EACH,
             arena_printf(&page->arena, "%s: %s", state,
                          typed_command_of(page, json_get(setup, "command"))));
    add_tail(page, failed);
    const char *inputs = words_of(page, json_get(setup, "changed_inputs"));
    if (*inputs)
        page_fit(page, TONE_WARNING, "", ROWS_EACH,
                 arena_printf(&page->arena, "the patch changes its input%s: %s",
                              json_at(setup, "/changed_inputs/1") ? "s" : "", inputs));
}

void add_rounds(struct page *page, const cJSON *predicate)
{
    const cJSON *rounds = json_get(predicate, "rounds");
    int number = 0;
    if (cJSON_GetArraySize(rounds) < 2)
        return;
    each_element (round, rounds) {
        const cJSON *check = json_get(round, "acceptance");
        struct spending spending = {0};
        spending_add(&spending, json_at(round, "/usage/observed"));
        page_row(page, TONE_PLAIN, "%d: the check %s; %s", ++number,
                 cJSON_IsObject(check) ? result_of(page, check) : "did not run",
                 spending_text(page, &spending));
    }
}
