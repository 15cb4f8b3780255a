#include "client/progress.h"

#include "base/system.h"
#include "base/text.h"
#include "client/show_fields.h"
#include "receipt/usage.h"

#include <math.h>
#include <sys/param.h>

enum {
    SAID_ROWS = 3,
    OUTPUT_ROWS = 5,
    STDERR_LINE_BYTES = 16384,
};

struct phase_text {
    const char *name;
    const char *label;
    const char *doing; /* NULL where the event's subject says it */
};

static bool is_in(const struct progress *progress, const char *phase)
{
    return json_text_is(progress->phase, "phase", phase);
}

/* The other phases of a run without an agent mean nothing to someone who has asked for a check. */
static bool is_worth_a_row(const struct progress *progress)
{
    if (progress->has_agent)
        return !is_in(progress, "done");
    return is_in(progress, "wait") || is_in(progress, "setup") || is_in(progress, "check");
}

static const struct phase_text *phase_text_of(const struct progress *progress)
{
    static const struct phase_text phases[] = {
        {"copy", "Copy", "copying the workspace"},
        {"wait", "Wait", "waiting for another run's set-up"},
        {"setup", "Set-up", NULL},
        {"agent", "Agent", NULL},
        {"save", "Save", "saving the changes"},
        {"check", "Check", NULL},
        {"land", "Land", "landing the changes"},
        {"done", "End", "writing the receipt"},
        {NULL, "Start", "preparing the run"},
    };
    static const struct phase_text unnamed = {NULL, "Check", "preparing"};
    if (!progress->has_agent && !is_worth_a_row(progress))
        return &unnamed;
    const struct phase_text *phase = phases;
    while (phase->name && !json_text_is(progress->phase, "phase", phase->name))
        phase++;
    return phase;
}

static const char *round_text(struct page *page, const struct progress *progress)
{
    const uint64_t rounds = count_of(progress->phase, "rounds");
    if (rounds < 2)
        return "";
    return arena_printf(&page->arena, ", round %ju of %ju",
                        (uintmax_t)count_of(progress->phase, "round"), (uintmax_t)rounds);
}

static const char *subject_of(struct page *page, const struct progress *progress)
{
    return phase_text_of(progress)->doing ?: page_clip(page, text_of(progress->phase, "subject"));
}

/* A log has a row for all that happens. A terminal leaves what soon passes to its live block. */
static bool is_log(const struct progress *progress)
{
    return !progress->screen->has_block;
}

/* Adds a row that stays. Several tries have none on a terminal, and are told apart in a log. */
static void keep(const struct progress *progress, struct page *page, const char *label,
                 enum tone tone, size_t rows, const char *text)
{
    page->label = label;
    if (!progress->try) {
        page_fit(page, tone, "", rows, text);
    } else if (is_log(progress)) {
        page->label = arena_printf(&page->arena, "Try %u", progress->try);
        page_fit(page, tone, "", rows, arena_printf(&page->arena, "%-8s %s", label, text));
    }
}

static const char *activity_label(const struct progress *progress)
{
    if (json_text_is(progress->activity, "kind", "said"))
        return "  says";
    return json_text_is(progress->activity, "kind", "ran") ? "  runs" : "  uses";
}

static const char *activity_text(struct page *page, const struct progress *progress)
{
    struct arena *arena = &page->arena;
    const char *text = text_of(progress->activity, "text");
    if (progress->workspace && json_text_is(progress->activity, "kind", "used"))
        text = text_replace(arena, text, arena_printf(arena, " %s/", progress->workspace), " ");
    if (!json_text_is(progress->activity, "kind", "said"))
        return page_clip(page, text);
    struct strings words = {0};
    char *rest = arena_text(arena, text);
    for (const char *word; (word = strsep(&rest, " \t\r\n"));)
        if (*word)
            list_add(arena, &words, word);
    return page_clip(page, text_join(arena, &words, " "));
}

static void keep_activity(struct progress *progress, struct page *page)
{
    const bool said = json_text_is(progress->activity, "kind", "said");
    keep(progress, page, activity_label(progress), TONE_PLAIN, said ? SAID_ROWS : 1,
         activity_text(page, progress));
    progress->holds_words = false;
}

void progress_keep_words(struct progress *progress)
{
    scoped(page) struct page page = screen_page(&progress->screen->kept);
    if (progress->holds_words)
        keep_activity(progress, &page);
}

static void replace(cJSON **latest, cJSON **event)
{
    json_release(latest);
    *latest = event ? json_take(event) : NULL;
}

static void take_phase(struct progress *progress, struct page *page, cJSON **event)
{
    replace(&progress->phase, event);
    replace(&progress->output, NULL);
    progress->phase_began = clock_seconds();
    const bool is_agent = is_in(progress, "agent");
    if (is_agent) {
        progress_keep_words(progress);
        replace(&progress->activity, NULL);
    }
    if (is_agent || (is_log(progress) && is_worth_a_row(progress)))
        keep(progress, page, phase_text_of(progress)->label, TONE_PLAIN, 1,
             arena_printf(&page->arena, "%s%s", subject_of(page, progress),
                          is_agent ? round_text(page, progress) : ""));
}

/* Words that nothing follows are the answer, which a terminal is shown once, at the end. */
static void take_activity(struct progress *progress, struct page *page, cJSON **event)
{
    progress_keep_words(progress);
    replace(&progress->activity, event);
    progress->holds_words = true;
    if (is_log(progress) || !json_text_is(progress->activity, "kind", "said"))
        keep_activity(progress, page);
}

static void take_ending(struct progress *progress, struct page *page, const cJSON *exit)
{
    const bool passed = exit_is_zero(exit);
    const bool is_check = is_in(progress, "check");
    const bool goes_on = !passed && is_check &&
                         count_of(progress->phase, "round") < count_of(progress->phase, "rounds");
    const char *time =
        page_duration(page, (uint64_t)((clock_seconds() - progress->phase_began) * 1000));
    const char *result = arena_printf(&page->arena, "after %s", time);
    if (!passed)
        result = arena_printf(&page->arena, "%s %s", ending_of(page, exit), result);
    /* The summary has the last check. */
    if (!is_log(progress) && is_check && !goes_on)
        return;
    if (goes_on)
        progress_keep_words(progress);
    if (!is_log(progress))
        keep(progress, page, phase_text_of(progress)->label, TONE_PLAIN, 1,
             subject_of(page, progress));
    keep(progress, page, passed ? "  passed" : "  failed", passed ? TONE_GOOD : TONE_BAD, 1,
         result);
}

static void take_event(struct progress *progress, const char *line)
{
    struct error ignored;
    scoped(page) struct page page = screen_page(&progress->screen->kept);
    scoped(json) cJSON *event = json_parse(line, strlen(line), JSON_FOREIGN, &ignored);
    if (json_text_is(event, "type", "phase"))
        take_phase(progress, &page, &event);
    else if (json_text_is(event, "type", "activity"))
        take_activity(progress, &page, &event);
    else if (json_text_is(event, "type", "ended"))
        take_ending(progress, &page, json_get(event, "exit"));
    else if (json_text_is(event, "type", "output"))
        replace(&progress->output, &event);
    else if (json_text_is(event, "type", "usage"))
        replace(&progress->usage, &event);
}

/* The launcher's notices stay as they are, and any other line is the agent's CLI's. */
static void take_stderr(struct progress *progress, const char *line)
{
    scoped(page) struct page page =
        screen_page(progress->try ? &progress->notes : &progress->screen->kept);
    page.label = "  stderr";
    if (text_starts(line, "tallybox: "))
        buffer_printf(page.out, "%s\n", page_printable(&page, line));
    else
        add_output_rows(&page, line, 1, SAID_ROWS);
}

static void take_lines(struct progress *progress, struct buffer *unread,
                       void (*take)(struct progress *progress, const char *line))
{
    size_t done = 0;
    for (char *end;
         done < unread->size && (end = memchr(unread->data + done, '\n', unread->size - done));) {
        *end = '\0';
        take(progress, unread->data + done);
        done = (size_t)(end - unread->data) + 1;
    }
    buffer_consume(unread, done);
}

void progress_add_events(struct progress *progress, const char *bytes, size_t size)
{
    if (progress->is_hidden)
        return;
    buffer_append(&progress->unread, bytes, size);
    if (memchr(bytes, '\n', size))
        take_lines(progress, &progress->unread, take_event);
}

void progress_add_stderr(struct progress *progress, const char *bytes, size_t size)
{
    struct buffer *unread = &progress->unread_stderr;
    const bool breaks_line = !size || unread->size > STDERR_LINE_BYTES;
    masking_add(&progress->masking, bytes, size);
    buffer_append(unread, buffer_text(&progress->masking.out), progress->masking.out.size);
    if (breaks_line)
        buffer_append_text(unread, "\n");
    take_lines(progress, unread, take_stderr);
}

void progress_release(struct progress *progress)
{
    buffer_release(&progress->unread);
    buffer_release(&progress->unread_stderr);
    buffer_release(&progress->notes);
    masking_release(&progress->masking);
    json_release(&progress->phase);
    json_release(&progress->activity);
    json_release(&progress->output);
    json_release(&progress->usage);
}

static void add_single_run(struct page *page, const struct progress *progress)
{
    if (progress->holds_words) {
        page->label = activity_label(progress);
        page_fit(page, TONE_PLAIN, "", SAID_ROWS, activity_text(page, progress));
    }
    if (is_in(progress, "agent"))
        return;
    page->label = phase_text_of(progress)->label;
    page_fit(page, TONE_PLAIN, "", 1, subject_of(page, progress));
    add_output_rows(page, json_get_text(progress->output, "tail") ?: "", OUTPUT_ROWS, 1);
}

static void add_try(struct page *page, const struct progress *progress)
{
    struct arena *arena = &page->arena;
    const uint64_t round = count_of(progress->phase, "round");
    const char *doing = phase_text_of(progress)->doing;
    if (is_in(progress, "agent") && progress->activity)
        doing = arena_printf(arena, "%s %s", text_trimmed(arena, activity_label(progress)),
                             activity_text(page, progress));
    else if (!doing)
        doing = arena_printf(arena, "%s: %s",
                             text_lower(arena_text(arena, phase_text_of(progress)->label)),
                             subject_of(page, progress));
    if (round > 1)
        doing = arena_printf(arena, "round %ju, %s", (uintmax_t)round, doing);
    page->label = arena_printf(arena, "Try %u", progress->try);
    page_fit(page, TONE_PLAIN, "", 1, doing);
}

/* What matters most comes first, since a narrow terminal cuts the end. */
static void add_footer(struct page *page, const struct progress *runs, size_t count,
                       const struct contract *contract, unsigned seconds)
{
    struct arena *arena = &page->arena;
    struct spending spending = {0};
    for (size_t i = 0; i < count; i++)
        spending_add(&spending, json_get(runs[i].usage, "observed"));
    const double budget = contract->limits.value[LIMIT_COST_USD] * (double)count;
    const char *cost = "";
    if (spending.observed && !spending.unpriced)
        cost = arena_printf(arena, ", %s", dollars_text(arena, spending.dollars));
    if (*cost && isfinite(budget))
        cost = arena_printf(arena, "%s of %s", cost, dollars_text(arena, budget));
    const char *text = arena_printf(arena, "%u:%02u%s%s", seconds / 60, seconds % 60, cost,
                                    count == 1 ? round_text(page, runs) : "");
    const char *longer =
        arena_printf(arena, "%s, %s", text, page_plural(page, spending.tokens, "token"));
    page->label = count == 1 && is_in(runs, "agent") ? "Working" : "So far";
    if (spending.observed && (!*cost || strlen(longer) + sizeof "Working  " <= page->columns))
        text = longer;
    page_fit(page, TONE_FAINT, "", 1, text);
}

void progress_draw(const struct progress *runs, size_t count, const struct contract *contract,
                   double seconds)
{
    scoped(buffer) struct buffer rows = {0};
    scoped(page) struct page page = screen_page(&rows);
    const size_t most = screen_block_rows(runs->screen);
    for (size_t i = 0; i < count && most; i++) {
        if (!runs[i].try)
            add_single_run(&page, &runs[i]);
        else if (!runs[i].has_ended)
            add_try(&page, &runs[i]);
    }
    if (most) {
        add_footer(&page, runs, count, contract, (unsigned)seconds);
        buffer_consume(&rows, (size_t)(text_last_lines(rows.data, most) - rows.data));
    }
    screen_draw(runs->screen, &rows);
}
