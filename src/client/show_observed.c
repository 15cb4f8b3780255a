#include "client/show_observed.h"

#include "base/text.h"
#include "receipt/observation.h"

#include <inttypes.h>

enum {
    REPORTED_LISTED_MAX = 5,
    LAST_LISTED_MAX = 10,
    NOTABLE_LISTED_MAX = 10, /* of the commands before the last ones */
    DENIALS_LISTED_MAX = 10,
};

struct row {
    const char *text;
    enum tone tone;
    bool notable;
};

struct rows LIST(struct row);

static void add_rows(struct page *page, const struct rows *rows)
{
    size_t notable = 0;
    size_t skipped = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const struct row *row = &rows->items[i];
        if (rows->count - i > LAST_LISTED_MAX &&
            !(row->notable && notable++ < NOTABLE_LISTED_MAX)) {
            skipped++;
            continue;
        }
        if (skipped)
            page_row(page, TONE_PLAIN, "(%s not shown)", page_count(page, skipped));
        skipped = 0;
        page_row(page, row->tone, "%s", row->text);
    }
}

static bool has_failed(const cJSON *exit)
{
    return count_of(exit, "code") || count_of(exit, "signal");
}

static const char *folded(struct page *page, const cJSON *entry)
{
    const uint64_t count = count_of(entry, "descendants");
    return count ? arena_printf(&page->arena, ", started %s more", page_count(page, count)) : "";
}

static struct row observed_row(struct page *page, const cJSON *entry)
{
    const cJSON *exit = json_get(entry, "exit");
    return (struct row){arena_printf(&page->arena, "$ %s  (%s%s%s)",
                                     words_of(page, json_get(entry, "argv")), ending_of(page, exit),
                                     folded(page, entry),
                                     json_get_flag(entry, "confirmed") ? "" : ", unconfirmed"),
                        TONE_PLAIN, has_failed(exit)};
}

static const cJSON *entry_at(const cJSON *list, uint64_t index)
{
    size_t searched = 0;
    each_element (entry, list) {
        if (!index || searched++ == COMMANDS_LISTED_MAX)
            break;
        if (count_of(entry, "index") == index)
            return entry;
    }
    return NULL;
}

static struct row reported_row(struct page *page, const cJSON *reported, const cJSON *list)
{
    const char *command = page_clip(page, text_of(reported, "command"));
    const cJSON *code = json_get(reported, "exit_code");
    const char *claim = cJSON_IsNumber(code)
                            ? arena_printf(&page->arena, "reported exit %d", code->valueint)
                            : "reported";
    const uint64_t index = count_of(reported, "index");
    const bool differs = cJSON_IsFalse(json_get(reported, "observed"));
    const char *ending = ending_of(page, json_get(reported, "exit"));
    const char *status = ending;
    if (!index)
        status = arena_printf(&page->arena, "%s, %s", claim,
                              differs ? "but the kernel never ran it" : "not confirmed");
    else if (differs)
        status = arena_printf(&page->arena, "%s, but the kernel saw %s", claim, ending);
    return (struct row){arena_printf(&page->arena, "$ %s  (%s%s)", command, status,
                                     folded(page, entry_at(list, index))),
                        differs ? TONE_BAD
                        : index ? TONE_PLAIN
                                : TONE_WARNING,
                        differs};
}

static void add_agent_commands(struct page *page, const cJSON *agent, const cJSON *list)
{
    struct rows rows = {0};
    uint64_t agreeing = 0;
    each_element (reported, json_get(agent, "commands")) {
        agreeing += json_get_flag(reported, "observed");
        list_add(&page->arena, &rows, reported_row(page, reported, list));
    }
    page_row(page, agreeing == rows.count ? TONE_PLAIN : TONE_WARNING,
             "%s reported by the agent, %s confirmed by the kernel", page_count(page, rows.count),
             page_count(page, agreeing));
    add_rows(page, &rows);

    rows.count = 0;
    each_element (entry, json_get(agent, "unreported")) {
        const char *text = arena_printf(&page->arena, "$ %s  (not reported; %s%s)",
                                        page_clip(page, text_of(entry, "command")),
                                        ending_of(page, json_get(entry, "exit")),
                                        folded(page, entry_at(list, count_of(entry, "index"))));
        list_add(&page->arena, &rows, (struct row){text, TONE_WARNING, false});
    }
    add_rows(page, &rows);
}

/* What the first process started itself, under whichever program it was running by then. */
static void add_own_commands(struct page *page, const cJSON *list)
{
    struct rows rows = {0};
    each_element (entry, list) {
        const cJSON *parent = entry_at(list, count_of(entry, "parent"));
        if (count_of(entry, "index") > 1 && (!parent || count_of(parent, "process") == 1))
            list_add(&page->arena, &rows, observed_row(page, entry));
    }
    add_rows(page, &rows);
}

static void add_unobserved(struct page *page, const cJSON *commands)
{
    uint64_t left = (uint64_t)cJSON_GetArraySize(commands);
    if (left)
        page_row(page, TONE_PLAIN, "%s reported by the agent%s", page_count(page, left),
                 left > REPORTED_LISTED_MAX ? ", ending with" : "");
    each_element (entry, commands) {
        if (left-- > REPORTED_LISTED_MAX)
            continue;
        const uint64_t code = count_of(entry, "exit_code");
        page_row(page, TONE_PLAIN, "$ %s%s", page_clip(page, text_of(entry, "command")),
                 code ? arena_printf(&page->arena, "  (exit %" PRIu64 ")", code) : "");
    }
}

void add_commands(struct page *page, const cJSON *predicate)
{
    const cJSON *commands = json_get(predicate, "commands");
    const cJSON *agent = json_get(predicate, "agent");
    if (!cJSON_IsObject(commands)) {
        add_unobserved(page, json_get(agent, "commands"));
        return;
    }
    if (cJSON_IsObject(agent))
        add_agent_commands(page, agent, json_get(commands, "list"));
    else
        add_own_commands(page, json_get(commands, "list"));
    page_row(page, TONE_PLAIN, "%s in all, logged in %s",
             page_count(page, count_of(commands, "count")),
             text_of(json_get(commands, "log"), "path"));
    if (!json_get_flag(commands, "complete"))
        page_row(page, TONE_WARNING, "incomplete: some are unconfirmed, or missing from the log");
}

static bool is_required(const cJSON *predicate, const cJSON *denial)
{
    each_element (grant, json_get(json_get(predicate, "required"), "grants"))
        if (json_text_is(grant, "path", text_of(denial, "path")))
            return true;
    return false;
}

static void add_denial(struct page *page, const cJSON *denial)
{
    static const char *const causes[][2] = {
        {"not_granted", "not granted"},
        {"protected", "protected"},
        {"credential", "warning: it may hold credentials, so no grant is suggested"},
        {"denied", "the boundary denies it"},
        {"never", "no grant can allow it; tallybox why has the rule"},
    };
    const char *cause = text_of(denial, "cause");
    const enum tone tone = text_equal(cause, "credential") ? TONE_WARNING : TONE_PLAIN;
    for (size_t i = 0; i < COUNT(causes); i++)
        cause = text_equal(cause, causes[i][0]) ? causes[i][1] : cause;
    page_row(page, tone, "%s %s  (%s)", text_of(denial, "access"),
             page_clip(page, text_of(denial, "path")), cause);
}

/* After a success, the only denials worth showing are attempts to read credentials. */
void add_denials(struct page *page, const cJSON *predicate)
{
    const bool succeeded = json_text_is(predicate, "outcome", outcome_name(OUTCOME_SUCCEEDED));
    uint64_t listed = 0;
    uint64_t routine = 0;
    uint64_t others = 0;
    each_element (denial, json_get(predicate, "denials")) {
        const bool is_routine = json_get_flag(denial, "routine") && !is_required(predicate, denial);
        const bool is_credential = json_text_is(denial, "cause", "credential");
        if (listed < DENIALS_LISTED_MAX &&
            (succeeded ? is_credential && !is_routine : is_credential || !is_routine)) {
            add_denial(page, denial);
            listed++;
        } else {
            ++*(is_routine ? &routine : &others);
        }
    }
    if (others)
        page_row(page, TONE_PLAIN, "%s%s; tallybox verify lists them", listed ? "and " : "",
                 page_plural(page, others, listed ? "more path" : "path"));
    if (routine && !succeeded)
        page_row(page, TONE_PLAIN, "%s%s that programs routinely look for",
                 listed || others ? "and " : "", page_plural(page, routine, "path"));
}
