#include "client/show_stage.h"

#include "base/system.h"
#include "base/text.h"
#include "client/saved_run.h"

#include <sys/param.h>

enum {
    LEFT_OUT_SHOWN_MAX = 10,
    PATHS_NAMED_MAX = 5,
    HOSTS_ADVISED_MAX = 3, /* the run chose them, and nobody reads a long row before pasting it */
};

void add_paths(struct page *page, enum tone tone, const char *what, const struct strings *paths)
{
    struct arena *arena = &page->arena;
    struct strings names = {0};
    for (size_t i = 0; i < MIN(paths->count, PATHS_NAMED_MAX); i++)
        list_add(arena, &names, page_clip(page, paths->items[i]));
    if (paths->count > names.count)
        list_add(
            arena, &names,
            arena_printf(arena, "and %s more", page_count(page, paths->count - PATHS_NAMED_MAX)));
    if (names.count)
        page_fit(page, tone, "", SIZE_MAX,
                 arena_printf(arena, "%s: %s", what, text_join(arena, &names, ", ")));
}

static void add_recorded_paths(struct page *page, enum tone tone, const char *what,
                               const cJSON *places)
{
    struct strings paths = {0};
    each_element (place, places)
        list_add(&page->arena, &paths, text_of(place, "path"));
    add_paths(page, tone, what, &paths);
}

void add_host_edits(struct page *page, const cJSON *predicate)
{
    add_recorded_paths(page, TONE_BAD, "in conflict with your edits",
                       json_at(predicate, "/stage/conflicts"));
    add_recorded_paths(page, TONE_PLAIN, "merged with your edits",
                       json_at(predicate, "/stage/merged"));
    add_recorded_paths(page, TONE_WARNING, "you changed since the check",
                       json_at(predicate, "/stage/changed_since_check"));
}

void add_stage(struct page *page, const cJSON *predicate)
{
    const cJSON *stage = json_get(predicate, "stage");
    const char *id = run_id_short(text_of(predicate, "run_id"));
    if (!cJSON_GetArraySize(json_get(stage, "files")))
        page_row(page, TONE_PLAIN, "empty");
    else if (json_get_flag(stage, "applied"))
        page_row(page, TONE_GOOD, "applied by the run; to undo that: tallybox apply --reverse %s",
                 id);
    else if (!saved_run_passed(predicate) || saved_run_conflicts(predicate))
        page_row(page, TONE_PLAIN, "kept by the run");
    else
        page_row(page, TONE_PLAIN, "kept by the run; to land it: %s",
                 saved_run_apply_command(&page->arena, predicate));
    add_host_edits(page, predicate);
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
    const bool has_other_advice = !text_among(
        text_of(predicate, "reason"),
        WORDS("acceptance_failed", "cancelled", "launcher_killed", "protected_path_created"));
    if (!cJSON_IsObject(stage) || json_get_flag(stage, "applied") ||
        (has_other_advice && !saved_run_conflicts(predicate)))
        return NULL;
    return "The workspace is unchanged. Read the patch with tallybox diff.";
}

/* What to tell the agent of a run that ended for `reason`, or NULL if only a person can know. */
static const char *next_prompt(const cJSON *predicate, const char *reason, bool conflicts)
{
    if (text_equal(reason, reason_name(REASON_ACCEPTANCE_FAILED)))
        return "Make the check pass.";
    if (text_equal(reason, reason_name(REASON_SETUP_FAILED)))
        return "Make the set-up work.";
    if (json_text_is(predicate, "outcome", outcome_name(OUTCOME_STOPPED)) ||
        text_among(reason, WORDS(reason_name(REASON_CANCELLED), reason_name(REASON_AGENT_ERROR))))
        return "Go on.";
    if (conflicts)
        return RESOLVE_PROMPT;
    if (!saved_run_passed(predicate) && json_at(predicate, "/required/network/0"))
        return "Go on.";
    return NULL;
}

/* `task --continue` for that run, with `flag` before each of the hosts, if they are few. */
static const char *continue_command(struct page *page, const cJSON *predicate, const char *flag,
                                    const struct strings *hosts)
{
    scoped(buffer) struct buffer flags = {0};
    for (size_t i = 0; i < hosts->count && hosts->count <= HOSTS_ADVISED_MAX; i++)
        buffer_printf(&flags, " %s %s", flag, text_shell_word(&page->arena, hosts->items[i]));
    return arena_printf(&page->arena, "tallybox task --continue --run %s%s",
                        run_id_short(text_of(predicate, "run_id")), buffer_text(&flags));
}

const char *follow_up_command(struct page *page, const cJSON *predicate, const char *reason,
                              bool conflicts)
{
    const char *prompt = next_prompt(predicate, reason, conflicts);
    /* A receipt without the prompt's digest is from a version that kept nothing to go on from. */
    if (!prompt || !json_get_text(json_get(predicate, "agent"), "prompt_sha256"))
        return NULL;
    const struct strings hosts = strings_in(page, json_at(predicate, "/required/network"));
    return arena_printf(&page->arena, "%s '%s'",
                        continue_command(page, predicate, "--allow", &hosts), prompt);
}

/* Only the set-up has run, so every blocked host is one that it asked for. */
const char *retry_command(struct page *page, const cJSON *predicate)
{
    struct strings hosts = {0};
    each_element (each, json_get(predicate, "network"))
        if (!json_get_flag(each, "allowed"))
            list_add(&page->arena, &hosts, text_of(each, "destination"));
    return continue_command(page, predicate, "--setup-allow", &hosts);
}
