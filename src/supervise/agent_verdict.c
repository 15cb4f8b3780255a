/* Sets what an agent said beside what the gateway saw. Missing evidence counts against the run. */
#include "base/text.h"
#include "lanes/schema.h"
#include "supervise/agent_run.h"
#include "supervise/network.h"

#include <ctype.h>

static void offer(struct run *run, const struct error *finding)
{
    if (finding->reason)
        run_judge_error(run, finding);
}

static char *trimmed(struct arena *arena, const char *text)
{
    text += strspn(text, " \t\r\n");
    size_t size = strlen(text);
    while (size && isspace((unsigned char)text[size - 1]))
        size--;
    return arena_bytes(arena, text, size);
}

static void judge_ending(struct run *run, const struct exit_record *exit)
{
    const struct agent_run *own = run->agent;
    const char *lane = own->record->lane;
    if (own->transcript.failure.reason) {
        run_judge_error(run, &own->transcript.failure);
    } else if (exit && (exit->signal || exit->code)) {
        const char *said = trimmed(run->arena, buffer_text(&own->diagnostics));
        run_judge(run, REASON_AGENT_ERROR, "%s %s %d%s%s", lane,
                  exit->signal ? "was ended by signal" : "exited with status",
                  exit->signal ? exit->signal : exit->code, *said ? ": " : "", said);
    }
}

/* A denied call can be missing from the stream, but not from the provider's reply. */
static void judge_delegation(struct run *run, const struct gateway_view *view)
{
    struct transcript *transcript = &run->agent->transcript;
    if (view)
        list_each (tool, &view->calls)
            transcript_tool(transcript, *tool);
    offer(run, &transcript->delegation);
    if (view)
        list_each (tool, &view->tools)
            if (lane_tool_delegates(transcript->lane, *tool))
                run_judge(run, REASON_DELEGATION_ATTEMPTED,
                          "%s offered the model its %s tool, which the lane turns off",
                          transcript->lane->name, *tool);
}

static void judge_identity(struct run *run)
{
    const struct agent_run *own = run->agent;
    offer(run, &own->transcript.identity);
    if (!own->record->session_id)
        run_judge(run, REASON_IDENTITY_MISSING, "%s never named its session or its model",
                  own->record->lane);
}

static bool judge_result(struct run *run)
{
    const struct transcript *transcript = &run->agent->transcript;
    const char *problem = NULL;
    if (transcript->reader.overflowed)
        problem = "printed an event too large to read";
    else if (!transcript->ended)
        problem = "ended without a result";
    else if (transcript->answer_shortened)
        problem = "gave an answer of over 4 MiB; have it write a file instead";
    else if (!transcript->answer.size)
        problem = "ended without an answer";
    if (problem)
        run_judge(run, REASON_RESULT_MISSING, "%s %s", transcript->lane->name, problem);
    return !problem;
}

static const char *tokens_text(struct arena *arena, const struct tokens *tokens)
{
    return arena_printf(arena, "%ju input, %ju cache read, %ju cache write and %ju output",
                        (uintmax_t)tokens->input, (uintmax_t)tokens->cache_read,
                        (uintmax_t)tokens->cache_write, (uintmax_t)tokens->output);
}

static bool usage_agrees(const struct lane *lane, const struct tokens *reported,
                         const struct tokens *observed)
{
    if (!lane->reports_only_totals)
        return tokens_equal(reported, observed);
    return tokens_total(reported) == tokens_total(observed) &&
           reported->cache_read == observed->cache_read;
}

static void judge_usage(struct run *run, const struct gateway_view *view)
{
    const struct transcript *transcript = &run->agent->transcript;
    const char *lane = transcript->lane->name;
    if (!transcript->has_usage || (!view && !tokens_total(&transcript->usage)))
        run_judge(run, REASON_USAGE_MISSING, "%s reported no usage", lane);
    else if (view && !view->usage.requests)
        run_judge(run, REASON_USAGE_MISSING, "no request of %s's reached the provider", lane);
    else if (view && view->usage.complete &&
             !usage_agrees(transcript->lane, &transcript->usage, &view->usage.tokens))
        run_judge(run, REASON_USAGE_MISMATCH, "%s reported %s tokens, but the provider served %s",
                  lane, tokens_text(run->arena, &transcript->usage),
                  tokens_text(run->arena, &view->usage.tokens));
}

static void record_usage(struct run *run)
{
    struct usage_record *usage = arena_new(run->arena, struct usage_record);
    if (run->receipt->usage)
        *usage = *run->receipt->usage;
    if (run->agent->transcript.has_usage)
        usage->reported = &run->agent->transcript.usage;
    run->receipt->usage = usage;
}

/* Models put JSON in a Markdown code fence even when told not to. */
static const char *unfenced(struct arena *arena, const char *answer)
{
    char *text = trimmed(arena, answer);
    char *start = strchr(text, '\n');
    char *end = strrchr(text, '\n');
    if (!text_starts(text, "```") || start == end || !text_equal(end + 1, "```"))
        return text;
    *end = '\0';
    return trimmed(arena, start);
}

static void judge_answer(struct run *run)
{
    struct agent_run *own = run->agent;
    const char *text = own->record->result = arena_text(run->arena, own->transcript.answer.data);
    if (own->schema) {
        struct error error;
        text = unfenced(run->arena, text + utf8_mark_length(text, strlen(text)));
        scoped(json) cJSON *value = json_parse(text, strlen(text), JSON_STRICT, &error);
        if (!value)
            error_wrap(&error, REASON_RESULT_SCHEMA,
                       "the answer is not the JSON that was asked for");
        if (!value || schema_validate(own->schema, value, &error) < 0) {
            run_judge_error(run, &error);
            return;
        }
        own->record->result = text;
        own->record->result_is_json = true;
    }
    own->answer = text[strlen(text) - 1] == '\n' ? text : arena_printf(run->arena, "%s\n", text);
}

/* The lane does not grant its backend: only the boundary grants. */
static void advise_on_hosts(const struct run *run)
{
    const struct lane *lane = run->plan->agent->lane;
    if (!lane->hosts || !run->receipt->required.network.count)
        return;
    scoped(buffer) struct buffer flags = {0};
    for (const char *const *host = lane->hosts; *host; host++)
        buffer_printf(&flags, " --allow '%s'", *host);
    run_notice(run, "the %s lane reaches its backend only with%s", lane->name, buffer_text(&flags));
}

void agent_judge(struct run *run, const struct exit_record *exit)
{
    const struct gateway_view *view = network_gateway_view(run);
    record_usage(run);
    judge_ending(run, exit);
    judge_delegation(run, view);
    judge_identity(run);
    const bool answered = judge_result(run);
    judge_usage(run, view);
    if (answered && !run->agent->transcript.failure.reason)
        judge_answer(run);
    advise_on_hosts(run);
}
