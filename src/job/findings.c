#include "job/findings.h"

#include <sys/param.h>

static void add(struct findings *findings, const struct finding *finding)
{
    list_each (known, &findings->list)
        if (known->error.reason == finding->error.reason &&
            known->causes_failure == finding->causes_failure)
            return;
    if (finding->error.reason)
        list_add(findings->arena, &findings->list, *finding);
}

void findings_add(struct findings *findings, enum reason reason, const char *format, ...)
{
    struct finding finding = {.causes_failure = false};
    error_set_variadic(&finding.error, reason, format);
    add(findings, &finding);
}

void findings_add_cause(struct findings *findings, enum reason reason, const char *format, ...)
{
    struct finding finding = {.causes_failure = true};
    error_set_variadic(&finding.error, reason, format);
    add(findings, &finding);
}

void findings_add_error(struct findings *findings, const struct error *error)
{
    add(findings, &(struct finding){.error = *error});
}

/* Outcomes have even ranks, so that a cause can rank between "failed" and "stopped". */
static int rank_of(const struct finding *finding)
{
    const int own = 2 * (int)reason_outcome(finding->error.reason);
    return finding->causes_failure ? MAX(own, 2 * OUTCOME_FAILED + 1) : own;
}

const struct error *findings_verdict(const struct findings *findings)
{
    static const struct finding success;
    const struct finding *worst = &success;
    list_each (finding, &findings->list)
        if (rank_of(finding) > rank_of(worst))
            worst = finding;
    return &worst->error;
}

bool findings_cut_short(const struct findings *findings)
{
    return reason_outcome(findings_verdict(findings)->reason) >= OUTCOME_STOPPED;
}
