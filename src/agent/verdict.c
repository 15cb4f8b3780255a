#include "agent/verdict.h"

static void judge_ending(const struct agent_evidence *evidence, struct findings *findings)
{
    const struct exit_record *exit = evidence->exit;
    if (evidence->summary->failure.reason) {
        findings_add_error(findings, &evidence->summary->failure);
    } else if (exit && (exit->signal || exit->code)) {
        const char *said = text_trimmed(findings->arena, evidence->diagnostics);
        findings_add(findings, REASON_AGENT_ERROR, "%s %s %d%s%s", evidence->lane->name,
                     exit->signal ? "was ended by signal" : "exited with status",
                     exit->signal ? exit->signal : exit->code, *said ? ": " : "", said);
    }
}

/* A denied call can be missing from the stream, but not from the provider's reply. */
static void judge_delegation(const struct agent_evidence *evidence, struct findings *findings)
{
    const struct lane *lane = evidence->lane;
    if (evidence->asked->delegation == DELEGATION_ALLOW)
        return;
    findings_add_error(findings, &evidence->summary->delegation);
    if (!evidence->view)
        return;
    list_each (tool, &evidence->view->calls)
        if (tool_among(*tool, lane->delegating_tools.items))
            findings_add(findings, REASON_DELEGATION_ATTEMPTED, DELEGATION_FORMAT, *tool);
    list_each (tool, &evidence->view->tools)
        if (tool_among(*tool, lane->delegating_tools.items))
            findings_add(findings, REASON_DELEGATION_ATTEMPTED,
                         "%s offered the model its %s tool, which the lane turns off", lane->name,
                         *tool);
}

static void judge_identity(const struct agent_evidence *evidence, struct findings *findings)
{
    findings_add_error(findings, &evidence->summary->identity);
    if (!evidence->session_id && evidence->lane->stream.names_session && !evidence->asked->wrapped)
        findings_add(findings, REASON_IDENTITY_MISSING, "%s never named its session or its model",
                     evidence->lane->name);
}

static const char *tokens_text(struct arena *arena, const struct tokens *tokens)
{
    return arena_printf(arena, "%ju input, %ju cache read, %ju cache write and %ju output",
                        (uintmax_t)tokens->input, (uintmax_t)tokens->cache_read,
                        (uintmax_t)tokens->cache_write, (uintmax_t)tokens->output);
}

static bool usage_agrees(const struct agent_evidence *evidence, const struct tokens *reported,
                         const struct tokens *observed)
{
    /* Some CLIs leave their subagents' tokens out. */
    if (evidence->asked->delegation == DELEGATION_ALLOW)
        return tokens_total(reported) <= tokens_total(observed);
    if (tokens_total(reported) < tokens_total(observed))
        return tokens_total(observed) - tokens_total(reported) <= evidence->view->unread_tokens;
    if (!evidence->lane->reports_only_totals)
        return tokens_equal(reported, observed);
    return tokens_total(reported) == tokens_total(observed) &&
           reported->cache_read == observed->cache_read;
}

static void judge_usage(const struct agent_evidence *evidence, struct findings *findings)
{
    const struct gateway_view *view = evidence->view;
    const struct tokens *reported = evidence->summary->usage;
    const char *lane = evidence->lane->name;
    /* A client may ask nothing of the model, or choose an output that has no counts. */
    if (evidence->asked->wrapped && (!reported || !tokens_total(reported)))
        return;
    if (evidence->lane->stream.has_usage && (!reported || (!view && !tokens_total(reported))))
        findings_add(findings, REASON_USAGE_MISSING, "%s reported no usage", lane);
    else if (view && !view->usage.requests)
        findings_add(findings, REASON_USAGE_MISSING, "no request of %s's reached the provider",
                     lane);
    else if (view && reported && view->usage.complete &&
             evidence->asked->on_usage_mismatch == MISMATCH_REJECT &&
             !usage_agrees(evidence, reported, &view->usage.tokens))
        findings_add(findings, REASON_USAGE_MISMATCH,
                     "%s reported %s tokens, but the provider served %s", lane,
                     tokens_text(findings->arena, reported),
                     tokens_text(findings->arena, &view->usage.tokens));
}

void agent_judge(const struct agent_evidence *evidence, struct findings *findings)
{
    judge_ending(evidence, findings);
    judge_delegation(evidence, findings);
    if (evidence->asked->interactive)
        return;
    judge_identity(evidence, findings);
    findings_add_error(findings, &evidence->summary->missing);
    judge_usage(evidence, findings);
    findings_add_error(findings, &evidence->summary->misfit);
}
