#include "client/show_stage.h"

#include "base/text.h"
#include "client/saved_run.h"

enum {
    LEFT_OUT_SHOWN_MAX = 10
};

void add_stage(struct page *page, const cJSON *predicate)
{
    const cJSON *stage = json_get(predicate, "stage");
    const char *id = text_of(predicate, "run_id");
    if (!cJSON_GetArraySize(json_get(stage, "files")))
        page_row(page, TONE_PLAIN, "empty");
    else if (json_get_flag(stage, "applied"))
        page_row(page, TONE_GOOD, "applied by the run; to undo that: tallybox apply --reverse %s",
                 id);
    else
        page_row(page, TONE_PLAIN, "kept by the run; to land it: %s",
                 saved_run_apply_command(&page->arena, predicate));
    const int moves = cJSON_GetArraySize(json_get(stage, "moves"));
    if (moves)
        page_row(page, TONE_PLAIN, "it also moves %s of yours; tallybox diff --stat lists them",
                 page_plural(page, (uint64_t)moves, "ignored path"));
    uint64_t shown = 0;
    each_element (item, json_get(stage, "left_out")) {
        const char *path = page_clip(page, text_of(item, "path"));
        if (shown++ >= LEFT_OUT_SHOWN_MAX)
            continue;
        if (json_text_is(item, "kind", "ignored"))
            page_row(page, TONE_PLAIN, "git ignores %s; tallybox apply --ignored lands it", path);
        else
            page_row(page, TONE_WARNING, "cannot carry %s: %s", path,
                     left_out_text(text_of(item, "kind")));
    }
    if (shown > LEFT_OUT_SHOWN_MAX)
        page_row(page, TONE_WARNING, "and %s more",
                 page_count(page, count_of(stage, "left_out_count") - LEFT_OUT_SHOWN_MAX));
}

const char *stage_advice(const cJSON *predicate)
{
    const cJSON *stage = json_get(predicate, "stage");
    if (!cJSON_IsObject(stage) || json_get_flag(stage, "applied") ||
        !text_among(
            text_of(predicate, "reason"),
            WORDS("acceptance_failed", "cancelled", "launcher_killed", "protected_path_created")))
        return NULL;
    return "The workspace is unchanged. Read the patch with tallybox diff, and run again.";
}
