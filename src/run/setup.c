#include "run/setup.h"

#include "job/status.h"
#include "run/side_job.h"

enum {
    SETUP_TRIES_MAX = 3
};

/* It gets its own hosts, and none of the run's services. */
static void run_command(struct run *run, struct plan *plan, bool is_patched)
{
    struct arena *arena = run->supervisor.arena;
    const struct setup *setup = plan->contract->setup;
    plan->authority.network = plan->setup_hosts;
    plan->authority.endpoints = (struct endpoints){0};
    /* A blocked host matters only if the command then fails, and each is named in a notice. */
    plan->boundary.on_blocked = BLOCKED_RECORD;
    struct setup_runs *runs = &run->results.setups;
    const char *log = runs->count ? arena_printf(arena, "setup-%zu", runs->count + 1) : "setup";
    const struct side_job job = {plan,
                                 &setup->command,
                                 plan->setup_program,
                                 log,
                                 is_patched ? "the set-up of the run's changes" : "the set-up",
                                 .is_setup = true};
    uint64_t wall_ms;
    run->results.may_have_run = true;
    status_enter(&run->supervisor, PHASE_SETUP, run_typed_command(run, &setup->command));
    const struct acceptance_record *ended = side_job_run(run, &job, &wall_ms);
    if (ended)
        list_add(arena, runs, (struct setup_run){*ended, is_patched, wall_ms});
}

static void set_up(struct run *run, bool for_check)
{
    struct work_reply view = run_ask(run, (struct work_request){.work = WORK_BEGIN_SETUP});
    if (view.is_busy) {
        status_enter(&run->supervisor, PHASE_WAIT, NULL);
        view = run_ask(run, (struct work_request){WORK_BEGIN_SETUP, .may_wait = true});
    }
    struct plan *plan = view.needs_setup ? run_plan_for(run, &view) : NULL;
    if (!plan)
        return;
    run_command(run, plan, view.is_patched);
    status_enter(&run->supervisor, PHASE_COPY, NULL);
    run_ask(run, (struct work_request){WORK_END_SETUP, .passed = run_is_succeeding(run)});
    /* An agent whose earlier work broke a manifest must still get to mend it. */
    if (view.is_patched && !for_check)
        run_pardon(run, REASON_SETUP_FAILED);
}

struct plan *run_prepare_view(struct run *run, struct work_reply *view, struct work_request again)
{
    /* The host may edit a manifest meanwhile, and the view then needs yet another layer. */
    for (int tries = 0; view->needs_setup && run_is_succeeding(run); tries++) {
        if (tries == SETUP_TRIES_MAX)
            findings_add(&run->supervisor.findings, REASON_SETUP_FAILED,
                         "the host keeps changing the set-up's inputs; run again when it is done");
        else
            set_up(run, again.work == WORK_VIEW_FOR_CHECK);
        if (run_is_succeeding(run))
            *view = run_ask(run, again);
    }
    return run_is_succeeding(run) ? run_plan_for(run, view) : NULL;
}
