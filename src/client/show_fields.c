#include "client/show_fields.h"

#include "base/path.h"
#include "base/text.h"
#include "receipt/usage.h"

#include <inttypes.h>
#include <sys/param.h>
#include <time.h>

const char *text_of(const cJSON *object, const char *key)
{
    return json_get_text(object, key) ?: "unknown";
}

uint64_t count_of(const cJSON *object, const char *key)
{
    uint64_t count = 0;
    json_get_count(object, key, &count);
    return count;
}

struct strings strings_in(struct page *page, const cJSON *array)
{
    struct strings words = {0};
    each_element (word, array)
        list_add(&page->arena, &words, cJSON_GetStringValue(word) ?: "");
    return words;
}

const char *words_of(struct page *page, const cJSON *array)
{
    const struct strings words = strings_in(page, array);
    return page_clip(page, text_shell_command(&page->arena, &words));
}

const char *typed_command_of(struct page *page, const cJSON *array)
{
    const struct strings words = strings_in(page, array);
    return page_clip(page, text_typed_command(&page->arena, &words));
}

const char *ending_of(struct page *page, const cJSON *exit)
{
    uint64_t number;
    if (json_get_count(exit, "signal", &number))
        return arena_printf(&page->arena, "killed by signal %" PRIu64, number);
    if (json_get_count(exit, "code", &number))
        return arena_printf(&page->arena, "exit %" PRIu64, number);
    return "no exit status";
}

const char *verdict_of(struct page *page, const cJSON *run)
{
    const char *outcome = text_of(run, "outcome");
    const char *reason = json_get_text(run, "reason");
    if (!reason || text_equal(reason, outcome))
        return outcome;
    return arena_printf(&page->arena, "%s: %s", outcome, reason);
}

bool exit_is_zero(const cJSON *exit)
{
    uint64_t code;
    return json_get_count(exit, "code", &code) && code == 0;
}

bool time_of(const cJSON *object, const char *key, double *seconds)
{
    struct tm parts = {0};
    const char *rest = strptime(text_of(object, key), "%Y-%m-%dT%H:%M:%S", &parts);
    if (!rest)
        return false;
    const double fraction = *rest == '.' ? strtod(rest, NULL) : 0;
    *seconds = (double)timegm(&parts) + MIN(fraction, 1);
    return true;
}

uint64_t elapsed_ms(const cJSON *run)
{
    double start;
    double end;
    if (!time_of(run, "started_at", &start) || !time_of(run, "finished_at", &end) || end < start)
        return 0;
    return (uint64_t)((end - start) * 1000 + 0.5);
}

/* Drops colours, and all but the last state of a progress bar. The rest is escaped later. */
static const char *as_shown(struct page *page, const char *line)
{
    scoped(buffer) struct buffer shown = {0};
    for (const char *at = line; *at; at++) {
        if (text_starts(at, "\033[")) {
            at += 1 + strspn(at + 2, "0123456789;:?");
            at += at[1] != '\0';
        } else if (*at == '\t') {
            buffer_append_text(&shown, "    ");
        } else if (*at != '\r') {
            buffer_append(&shown, at, 1);
        } else if (at[strspn(at, "\r")]) {
            buffer_release(&shown);
        }
    }
    return arena_text(&page->arena, buffer_text(&shown));
}

void add_output_rows(struct page *page, const char *output, size_t count, size_t rows_each)
{
    struct strings lines = {0};
    char *rest = arena_text(&page->arena, output);
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (!text_is_blank(line = as_shown(page, line)))
            list_add(&page->arena, &lines, line);
    for (size_t i = lines.count - MIN(lines.count, count); i < lines.count; i++)
        page_fit(page, TONE_PLAIN, "| ", rows_each, lines.items[i]);
}

void spending_add(struct spending *spending, const cJSON *observed)
{
    const cJSON *cost = json_get(observed, "cost_usd");
    if (!cJSON_IsObject(observed))
        return;
    spending->observed = true;
    spending->tokens += count_of(observed, "total_tokens");
    spending->incomplete |= !json_get_flag(observed, "complete");
    spending->unpriced |= !cJSON_IsNumber(cost);
    if (cJSON_IsNumber(cost))
        spending->dollars += cost->valuedouble;
}

const char *spending_text(struct page *page, const struct spending *spending)
{
    const char *bound = spending->incomplete ? "at least " : "";
    const char *tokens = page_plural(page, spending->tokens, "token");
    if (!spending->observed)
        return "cost not observed";
    if (spending->unpriced)
        return arena_printf(&page->arena, "%s%s with no known price", bound, tokens);
    return arena_printf(&page->arena, "%s%s for %s", bound,
                        dollars_text(&page->arena, spending->dollars), tokens);
}

void add_verdict(struct page *page, const cJSON *predicate, bool is_verified)
{
    enum tone tone = is_verified ? TONE_GOOD : TONE_WARNING;
    if (!json_text_is(predicate, "outcome", outcome_name(OUTCOME_SUCCEEDED)))
        tone = TONE_BAD;
    page->label = "Outcome";
    page_row(page, tone, "%s%s", verdict_of(page, predicate), is_verified ? "" : " (unverified)");
}

void add_signer(struct page *page, const char *signer)
{
    if (signer) {
        page_row(page, TONE_GOOD, "signed with %s", page->markdown ? path_name(signer) : signer);
        return;
    }
    page_row(page, TONE_WARNING, "not signed with your key, so anyone could have written it");
    page_row(page, TONE_WARNING, "check it with --key PUB before you act on it");
}
