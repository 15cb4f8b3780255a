#include "base/text.h"
#include "cli/show.h"
#include "cli/show_page.h"

#include <inttypes.h>

enum {
    LISTED_MAX = 20,
    COMMANDS_LISTED_MAX = 5,
};

#define each_element(element, array)                                                               \
    for (const cJSON *(element) = cJSON_IsArray(array) ? (array)->child : NULL; (element);         \
         (element) = (element)->next)

static const char *text_of(const cJSON *object, const char *key)
{
    return json_get_text(object, key) ?: "unknown";
}

static uint64_t count_of(const cJSON *object, const char *key)
{
    uint64_t count = 0;
    json_get_count(object, key, &count);
    return count;
}

/* The array's strings as a shell would read them back. */
static const char *words_of(struct page *page, const cJSON *array)
{
    scoped(buffer) struct buffer words = {0};
    each_element (word, array) {
        buffer_append_text(&words, words.size ? " " : "");
        text_append_shell_word(&words, cJSON_GetStringValue(word) ?: "");
    }
    return page_clip(page, arena_text(&page->arena, buffer_text(&words)));
}

static void add_rest(struct page *page, uint64_t total, uint64_t listed)
{
    if (total > listed)
        page_row(page, TONE_PLAIN, "and %s more", page_count(page, total - listed));
}

static const char *ending_of(struct page *page, const cJSON *exit)
{
    uint64_t number;
    if (json_get_count(exit, "signal", &number))
        return arena_printf(&page->arena, "killed by signal %" PRIu64, number);
    if (json_get_count(exit, "code", &number))
        return arena_printf(&page->arena, "exit %" PRIu64, number);
    return "no exit status";
}

static void add_run(struct page *page, const cJSON *predicate)
{
    const char *id = json_get_text(predicate, "id");
    page_row(page, TONE_PLAIN, "%s%s%s", page_clip(page, id ?: ""), id ? ", " : "",
             text_of(predicate, "run_id"));
    page->label = "Started";
    page_row(page, TONE_PLAIN, "%s", text_of(predicate, "started_at"));
}

static void add_launch(struct page *page, const cJSON *predicate)
{
    const cJSON *launch = json_get(predicate, "launch");
    const cJSON *agent = json_get(predicate, "agent");
    if (cJSON_IsObject(agent)) {
        const char *effort = json_get_text(agent, "effort");
        page->label = "Agent";
        page_row(page, TONE_PLAIN, "%s %s, model %s%s%s", text_of(agent, "lane"),
                 text_of(agent, "version"), text_of(agent, "model"), effort ? ", effort " : "",
                 effort ?: "");
        if (json_get_text(agent, "session_id"))
            page_row(page, TONE_PLAIN, "session %s", text_of(agent, "session_id"));
    } else {
        page_row(page, TONE_PLAIN, "%s", words_of(page, json_get(launch, "argv")));
    }
    page_row(page, TONE_PLAIN, "in %s", text_of(launch, "cwd"));
}

static void add_boundary(struct page *page, const cJSON *predicate)
{
    const cJSON *boundary = json_get(predicate, "boundary");
    const char *kind = text_of(boundary, "kind");
    if (text_equal(kind, "bypass"))
        page_row(page, TONE_BAD, "bypass: the command was not confined");
    else if (text_equal(kind, "external"))
        page_row(page, TONE_WARNING, "external: isolation and egress are up to %s",
                 text_of(boundary, "owner"));
    else
        page_row(page, TONE_PLAIN, "%s, revision %" PRIu64, kind, count_of(boundary, "revision"));
    const char *gaps = words_of(page, json_get(json_get(predicate, "enforcement"), "gaps"));
    if (*gaps)
        page_row(page, TONE_WARNING, "not enforced here: %s", gaps);
}

static void add_resources(struct page *page, const cJSON *predicate)
{
    const cJSON *used = json_get(predicate, "resources");
    page_row(page, TONE_PLAIN, "%s after %s; %s of CPU, %s of memory",
             ending_of(page, json_get(predicate, "exit")),
             page_duration(page, count_of(used, "wall_ms")),
             page_duration(page, count_of(used, "user_ms") + count_of(used, "system_ms")),
             page_bytes(page, count_of(used, "max_rss_bytes")));
}

static void add_tokens(struct page *page, const cJSON *predicate)
{
    const cJSON *observed = json_get(json_get(predicate, "usage"), "observed");
    const cJSON *reported = json_get(json_get(predicate, "usage"), "reported");
    const cJSON *best = cJSON_IsObject(observed) ? observed : reported;
    if (!cJSON_IsObject(best))
        return;
    const uint64_t total = count_of(best, "total_tokens");
    if (best == reported)
        page_row(page, TONE_WARNING, "%s as the agent reported; not observed",
                 page_count(page, total));
    else
        page_row(page, TONE_PLAIN, "%s%s observed in %s",
                 json_get_flag(best, "complete") ? "" : "at least ", page_count(page, total),
                 page_plural(page, count_of(best, "requests"), "request"));
    page_row(page, TONE_PLAIN, "%s input, %s cache read, %s cache write, %s output",
             page_count(page, count_of(best, "input_tokens")),
             page_count(page, count_of(best, "cache_read_tokens")),
             page_count(page, count_of(best, "cache_write_tokens")),
             page_count(page, count_of(best, "output_tokens")));
    if (cJSON_IsObject(reported) && count_of(reported, "total_tokens") != total)
        page_row(page, TONE_WARNING, "the agent reported %s",
                 page_count(page, count_of(reported, "total_tokens")));
}

static void add_changes(struct page *page, const cJSON *predicate)
{
    const cJSON *changes = json_get(predicate, "changes");
    const uint64_t count = count_of(changes, "count");
    page_row(page, TONE_PLAIN, "%s", count ? page_plural(page, count, "file") : "none");
    uint64_t listed = 0;
    each_element (file, json_get(changes, "files")) {
        if (listed == LISTED_MAX)
            break;
        page_row(page, TONE_PLAIN, "%-9s %s", text_of(file, "kind"),
                 page_clip(page, text_of(file, "path")));
        listed++;
    }
    add_rest(page, count, listed);
}

static void add_destinations(struct page *page, const cJSON *network, bool allowed)
{
    uint64_t total = 0;
    each_element (entry, network) {
        if (json_get_flag(entry, "allowed") != allowed || total++ >= LISTED_MAX)
            continue;
        const char *host = text_of(entry, "destination");
        const uint64_t connections = count_of(entry, "connections");
        if (allowed)
            page_row(page, TONE_PLAIN, "%s, %s, %s sent, %s received", host,
                     page_plural(page, connections, "connection"),
                     page_bytes(page, count_of(entry, "bytes_out")),
                     page_bytes(page, count_of(entry, "bytes_in")));
        else
            page_row(page, TONE_BAD, "%s, %s", host, page_plural(page, connections, "attempt"));
    }
    add_rest(page, total, LISTED_MAX);
}

static void add_network(struct page *page, const cJSON *predicate)
{
    add_destinations(page, json_get(predicate, "network"), true);
    page->label = "Blocked";
    add_destinations(page, json_get(predicate, "network"), false);
}

static void add_flag(struct page *page, const char *name, const char *value)
{
    scoped(buffer) struct buffer word = {0};
    text_append_shell_word(&word, value ?: "");
    page_row(page, TONE_PLAIN, "--%s %s", name, word.data);
}

static void add_required(struct page *page, const cJSON *predicate)
{
    const cJSON *required = json_get(predicate, "required");
    uint64_t total = 0;
    each_element (grant, json_get(required, "grants"))
        if (total++ < LISTED_MAX)
            add_flag(page, text_of(grant, "access"), text_of(grant, "path"));
    each_element (host, json_get(required, "network"))
        if (total++ < LISTED_MAX)
            add_flag(page, "allow", cJSON_GetStringValue(host));
    add_rest(page, total, LISTED_MAX);
}

static void add_commands(struct page *page, const cJSON *predicate)
{
    const cJSON *commands = json_get(json_get(predicate, "agent"), "commands");
    uint64_t left = (uint64_t)cJSON_GetArraySize(commands);
    if (left)
        page_row(page, TONE_PLAIN, "%s reported by the agent%s", page_count(page, left),
                 left > COMMANDS_LISTED_MAX ? ", ending with" : "");
    each_element (entry, commands) {
        if (left-- > COMMANDS_LISTED_MAX)
            continue;
        const uint64_t code = count_of(entry, "exit_code");
        page_row(page, TONE_PLAIN, "$ %s%s", page_clip(page, text_of(entry, "command")),
                 code ? arena_printf(&page->arena, "  (exit %" PRIu64 ")", code) : "");
    }
}

static void add_result(struct page *page, const cJSON *predicate)
{
    const cJSON *result = json_get(json_get(predicate, "agent"), "result");
    scoped(buffer) struct buffer json = {0};
    if (result && !cJSON_IsNull(result) && !cJSON_IsString(result))
        json_print(&json, result, JSON_INDENTED);
    page_quote(page, cJSON_GetStringValue(result) ?: buffer_text(&json));
}

static void add_acceptance(struct page *page, const cJSON *predicate)
{
    const cJSON *exit = json_get(json_get(predicate, "acceptance"), "exit");
    uint64_t code;
    if (json_get_count(exit, "code", &code) && code == 0)
        page_row(page, TONE_GOOD, "passed");
    else
        page_row(page, TONE_BAD, "did not pass: %s", ending_of(page, exit));
}

static void add_git(struct page *page, const cJSON *predicate)
{
    const cJSON *git = json_get(predicate, "git");
    if (!json_get_text(git, "bundle"))
        return;
    page_row(page, TONE_PLAIN, "new commits are saved in %s", text_of(git, "bundle"));
    page_row(page, TONE_PLAIN, "to adopt them:");
    each_element (command, json_get(git, "adopt"))
        page_row(page, TONE_PLAIN, "  %s", cJSON_GetStringValue(command) ?: "");
}

/* A section is left out if its field is null. */
static const struct {
    const char *label;
    const char *field;
    void (*add)(struct page *page, const cJSON *predicate);
} sections[] = {
    {"Run", "run_id", add_run},
    {"Command", "launch", add_launch},
    {"Boundary", "boundary", add_boundary},
    {"Ended", "resources", add_resources},
    {"Tokens", "usage", add_tokens},
    {"Changes", "changes", add_changes},
    {"Network", "network", add_network},
    {"Needs", "required", add_required},
    {"Commands", "agent", add_commands},
    {"Result", "agent", add_result},
    {"Check", "acceptance", add_acceptance},
    {"Git", "git", add_git},
};

static void add_outcome(struct page *page, const struct summary *summary)
{
    const char *outcome = text_of(summary->predicate, "outcome");
    const char *reason = json_get_text(summary->predicate, "reason");
    const char *message = json_get_text(summary->predicate, "message");
    const bool succeeded = text_equal(outcome, outcome_name(OUTCOME_SUCCEEDED));
    page->label = "Outcome";
    page_row(page,
             !succeeded        ? TONE_BAD
             : summary->signer ? TONE_GOOD
                               : TONE_WARNING,
             "%s%s%s%s", outcome, reason ? ": " : "", reason ?: "",
             summary->signer ? "" : " (unverified)");
    if (message)
        page_row(page, TONE_PLAIN, "%s", message);
    page->label = "Next";
    page_paragraph(page, advice_find(outcome, reason) ?: "");
}

static void add_signature(struct page *page, const struct summary *summary)
{
    page->label = "Receipt";
    page_row(page, TONE_PLAIN, "%s", summary->path);
    if (summary->signer) {
        page_row(page, TONE_GOOD, "signed with %s", summary->signer);
        return;
    }
    page_row(page, TONE_WARNING, "not signed with your key, so anyone could have written it");
    page_row(page, TONE_WARNING, "check it with --key PUB before you act on it");
}

void summary_render(const struct summary *summary, struct buffer *out)
{
    struct page page = {.out = out, .colour = summary->colour};
    add_outcome(&page, summary);
    page_gap(&page);
    for (size_t i = 0; i < COUNT(sections); i++) {
        const cJSON *field = json_get(summary->predicate, sections[i].field);
        page.label = sections[i].label;
        if (field && !cJSON_IsNull(field))
            sections[i].add(&page, summary->predicate);
    }
    page_gap(&page);
    add_signature(&page, summary);
    arena_release(&page.arena);
}
