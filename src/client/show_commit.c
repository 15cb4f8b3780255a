#include "client/show_commit.h"

#include "base/system.h"
#include "base/text.h"
#include "client/receipts.h"
#include "client/show_fields.h"
#include "client/standing.h"

const char *show_find_commit(struct arena *arena, const char *name)
{
    return host_git_find_commit(&(struct host_git){arena, ".", .error = &(struct error){0}}, name);
}

static void add_check(struct page *page, const cJSON *check)
{
    const bool passed = json_get_flag(check, "passed");
    page->label = "Check";
    if (!cJSON_IsObject(check)) {
        page_row(page, TONE_WARNING, "none ran");
        return;
    }
    page_row(page, TONE_PLAIN, "%s", text_of(check, "command"));
    page_row(page, passed ? TONE_GOOD : TONE_BAD, passed ? "passed" : "failed");
}

static void add_agent(struct page *page, const cJSON *predicate)
{
    const struct strings models = strings_in(page, json_get(predicate, "models"));
    struct spending spending = {0};
    spending_add(&spending, json_get(predicate, "usage"));
    page->label = "Agent";
    page_row(page, TONE_PLAIN, "%s", json_get_text(predicate, "lane") ?: "none; a plain command");
    page->label = "Model";
    list_each (model, &models)
        page_row(page, TONE_PLAIN, "%s", *model);
    if (!json_get(predicate, "lane") && !spending.observed)
        return;
    page->label = "Cost";
    page_row(page, TONE_PLAIN, "%s",
             spending.observed ? spending_text(page, &spending) : "not observed");
    page->label = "Rounds";
    page_row(page, TONE_PLAIN, "%s", page_count(page, count_of(predicate, "rounds")));
}

static void add_held(struct page *page, const cJSON *predicate)
{
    const struct strings paths = strings_in(page, json_get(predicate, "held"));
    const uint64_t count = count_of(predicate, "held_count");
    page->label = "Held";
    if (!count) {
        page_row(page, TONE_PLAIN, "no file was held for review");
        return;
    }
    page_row(page, TONE_WARNING, "%s held for review", page_plural(page, count, "file"));
    list_each (path, &paths)
        page_row(page, TONE_PLAIN, "%s", *path);
    if (paths.count && paths.count < count)
        page_row(page, TONE_PLAIN, "and %s more", page_count(page, count - paths.count));
}

static void add_proof(struct page *page, const struct judged_commit *judged,
                      const struct summary *summary)
{
    const cJSON *predicate = judged->proof.predicate;
    const char *kind = text_of(predicate, "kind");
    const char *run_id = judged->proof.run_id;
    add_verdict(page, predicate, summary->signer);
    page_gap(page);
    page->label = "Commit";
    page_row(page, TONE_PLAIN, "%.12s", judged->commit.id);
    page_row(page, judged->standing == STANDING_EXACT ? TONE_PLAIN : TONE_WARNING, "%s",
             judged->text);
    add_check(page, json_get(predicate, "check"));
    add_agent(page, predicate);
    add_held(page, predicate);
    page->label = "Boundary";
    page_row(page, kind_isolates(kind) ? TONE_PLAIN : TONE_WARNING, "%s", kind);
    page->label = "Run";
    page_row(page, TONE_PLAIN, "%s", run_id);
    if (!page->markdown && summary->signer && summary->runs &&
        access(arena_printf(&page->arena, "%s/%s/" RECEIPT_NAME, summary->runs, run_id), F_OK) == 0)
        page_row(page, TONE_PLAIN, "for its receipt: tallybox show %s", run_id_short(run_id));
    page_gap(page);
    page->label = "Proof";
    add_signer(page, summary->signer);
}

int show_commit(const char *id, const struct public_keys *keys, bool allows_others,
                const struct summary *summary, struct buffer *out, struct error *error)
{
    scoped(page) struct page page = {
        .out = out, .colour = summary->colour, .markdown = summary->markdown};
    scoped(commit_reader) struct commit_reader reader = {0};
    scoped(judged_commit) struct judged_commit judged = {0};
    struct summary shown = *summary;
    if (commit_reader_open(&reader, &page.arena, ".", error) < 0 ||
        commit_judge(&reader, keys, id, &judged) < 0)
        return -1;
    if (judged.standing == STANDING_OTHER_KEY && allows_others) {
        shown.signer = NULL;
        judged_commit_release(&judged);
        if (commit_judge(&reader, NULL, id, &judged) < 0)
            return -1;
    }
    if (judged.standing == STANDING_PLAIN_MERGE) {
        page.label = "Commit";
        page_row(&page, TONE_PLAIN, "%.12s: %s", id, judged.text);
    } else if (standing_fits_proof(judged.standing)) {
        add_proof(&page, &judged, &shown);
    } else {
        return fail(error, REASON_LAUNCHER_ERROR, "commit %.12s: %s", id, judged.text);
    }
    return 0;
}
