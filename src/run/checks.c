#include "run/checks.h"

#include "base/path.h"
#include "job/status.h"
#include "run/setup.h"
#include "run/side_job.h"

enum {
    CHECKS_MAX = 3
};

static const struct acceptance_record *run_check(struct run *run, enum check_kind kind)
{
    struct arena *arena = run->supervisor.arena;
    const struct strings *command = &run->plan->core->contract->accept->command;
    const struct work_request request = {WORK_VIEW_FOR_CHECK, .check = kind};
    struct work_reply view = run_ask(run, request);
    struct plan *plan = run_prepare_view(run, &view, request);
    if (!plan)
        return NULL;
    const char *subject = run_typed_command(run, command);
    if (kind == CHECK_PRISTINE) {
        plan->run_folder = path_join(arena, plan->run_folder, PRISTINE_NAME);
        subject = arena_printf(arena, "%s (with its own files as they were)", subject);
    }
    status_enter(&run->supervisor, PHASE_CHECK, subject);
    const struct side_job job = {plan, command, plan->accept_program, CHECK_LOG_NAME,
                                 .title = "the acceptance check"};
    const struct acceptance_record *record = side_job_run(run, &job, &(uint64_t){0});
    /* Without mounts, the check's writes are real, and may have reached a protected path. */
    if (plan->kind->landlock_only)
        run_ask(run, (struct work_request){.work = WORK_CHECK_PROTECTED});
    return record;
}

/* The patch has passed by now, so this check's failure only asks for a review. */
static void run_pristine_check(struct run *run)
{
    run->results.pristine = run_check(run, CHECK_PRISTINE);
    if (run_pardon(run, REASON_ACCEPTANCE_FAILED))
        run->inspection.review =
            run_ask(run, (struct work_request){.work = WORK_HOLD_CHECK_FILES}).review;
    run->failure = (struct failed_job){0};
}

/*
 * A `repeat` follows an edit on the host. What lands is the patch, so a check of the commit stands
 * for it only while the two are the same.
 */
static bool check_is_due(const struct run *run, enum check_kind kind, bool repeat)
{
    const struct plan *plan = run->plan->core;
    const bool on_commit = plan->contract->accept->on == ON_COMMIT;
    if (kind == CHECK_COMMIT)
        return on_commit && !repeat;
    if (kind == CHECK_TREE)
        return !on_commit || (plan->staged && (repeat || !run->inspection.commit_is_all));
    return run->inspection.check_files_altered;
}

/* What lands is what was checked, so a host's edit since then asks for another check. */
void run_check_and_prepare_landing(struct run *run)
{
    const struct plan *plan = run->plan->core;
    const struct accept *accept = plan->contract->accept;
    const bool has_check = accept && accept->command.count;
    for (int checks = 1; run_is_succeeding(run); checks++) {
        for (enum check_kind kind = 0; kind < CHECK_KINDS && has_check; kind++) {
            if (!run_is_succeeding(run) || !check_is_due(run, kind, checks > 1))
                continue;
            if (kind == CHECK_PRISTINE)
                run_pristine_check(run);
            else
                run->results.acceptance = run_check(run, kind);
        }
        if (!plan->staged || plan->contract->stage != STAGE_APPLY || !run_is_succeeding(run) ||
            run->inspection.review)
            return;
        const struct work_request request = {WORK_PREPARE_LANDING,
                                             .may_recheck = has_check && checks < CHECKS_MAX};
        status_enter(&run->supervisor, PHASE_LAND, NULL);
        const struct work_reply reply = run_ask(run, request);
        *run->options->landing_prepared = reply.landing_prepared;
        if (!reply.host_changed || !request.may_recheck)
            return;
    }
}
