#include "run/state.h"

#include "base/text.h"

bool run_is_succeeding(const struct run *run)
{
    return !findings_verdict(&run->supervisor.findings)->reason;
}

bool run_pardon(struct run *run, enum reason reason)
{
    struct findings *findings = &run->supervisor.findings;
    if (findings->list.count != 1 || findings_verdict(findings)->reason != reason)
        return false;
    findings->list.count = 0;
    return true;
}

struct work_reply run_ask(struct run *run, struct work_request request)
{
    const struct work_reply reply = worker_call(run->plan->worker, run->supervisor.arena, request);
    findings_add_error(&run->supervisor.findings, &reply.error);
    return reply;
}

const char *run_typed_command(struct run *run, const struct strings *command)
{
    struct arena *arena = run->supervisor.arena;
    const struct strings masked = masks_apply_each(&run->supervisor.masks, arena, command);
    return text_typed_command(arena, &masked);
}

struct plan *run_plan_for(struct run *run, const struct work_reply *view)
{
    struct worker *worker = run->plan->worker;
    struct error error;
    if (view->error.reason)
        return NULL;
    if (rights_check_mounts(&worker->rights, worker->plan, &view->mounts, view->staged, &error) <
        0) {
        findings_add_error(&run->supervisor.findings, &error);
        return NULL;
    }
    struct plan *plan = arena_duplicate(run->supervisor.arena, run->plan->core, sizeof *plan);
    plan->mounts = view->mounts;
    plan->staged = view->staged;
    return plan;
}
