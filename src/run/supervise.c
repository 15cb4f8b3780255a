/* The order of a run: open, launch, inspect, check, close. */
#include "run/supervise.h"

#include "agent/answer.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "job/status.h"
#include "plan/prepared.h"
#include "run/results.h"
#include "run/revocation.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum {
    CHECKS_MAX = 3
};

/* Each subject's own state, which only this file hands to it. */
struct run {
    const struct run_plan *plan;
    const struct run_options *options;
    struct supervisor supervisor;
    struct revocation *revocation;
    struct network *network;
    struct agent_run *agent;
    struct observer *observer;
    struct prepared_files prepared;
    struct work_reply inspection; /* what the worker has said of the run's changes */
    const struct path_watch *paths;
    struct run_results results;
};

static bool is_succeeding(const struct run *run)
{
    return !findings_verdict(&run->supervisor.findings)->reason;
}

/* Has the worker do something. Its failure is a finding. */
static struct work_reply ask(struct run *run, struct work_request request)
{
    const struct work_reply reply = worker_call(run->plan->worker, run->supervisor.arena, request);
    findings_add_error(&run->supervisor.findings, &reply.error);
    return reply;
}

/* A run at a terminal has no wall limit by default. No run outlasts its approval. */
static struct limits limits_of(const struct plan *plan, const struct run_options *options)
{
    struct limits limits = plan->limits;
    double *wall = &limits.value[LIMIT_WALL_SECONDS];
    if (options->terminal && !limits.given[LIMIT_WALL_SECONDS])
        *wall = INFINITY;
    if (options->approval)
        *wall = MIN(*wall, approval_seconds_left(options->approval));
    return limits;
}

static struct holdings holdings_of(const struct run_plan *plan, const struct limits *limits)
{
    const struct plan *core = plan->core;
    return (struct holdings){&core->permissions,
                             &core->authority,
                             &core->contract->pass_env,
                             *limits,
                             plan->provider,
                             plan->agent && !plan->provider};
}

static int open_command(struct run *run, struct error *error)
{
    const struct run_plan *plan = run->plan;
    struct command *command = &run->results.command;
    const struct network_spec network = {plan->core, plan->provider, plan->core->contract->agent,
                                         .replay = run->options->replay};
    run->network = network_open(&run->supervisor, &network, &command->env, error);
    if (run->network && plan->provider)
        run->supervisor.usage = &network_gateway(run->network)->view.usage;
    if (!run->network || !plan->agent)
        return run->network ? 0 : -1;
    const struct agent_spec agent = {plan->core,
                                     plan->agent,
                                     plan->worker,
                                     run->options->admission,
                                     network_gateway(run->network),
                                     plan->files.git_follows};
    run->agent = agent_open(&run->supervisor, &agent, command, error);
    return run->agent ? 0 : -1;
}

/* Comes after open_command, so that an agent already holds the workspace's lock. */
static int open_files(struct run *run, struct error *error)
{
    struct arena *arena = run->supervisor.arena;
    const struct run_plan *plan = run->plan;
    const struct work_request request = {WORK_OPEN_FILES, .events_path = run->options->events_path};
    if (files_prepare(plan->core, -1, arena, &run->prepared, error) < 0)
        return -1;
    if (plan->core->staged)
        status_enter(&run->supervisor, PHASE_COPY, NULL);
    *error = worker_call(plan->worker, arena, request).error;
    if (error->reason)
        return -1;
    run->paths = path_watch_new(arena, plan->core);
    return 0;
}

static int open_all(struct run *run, struct error *error)
{
    const char *scratch = run->plan->core->scratch;
    if (run->plan->files.needs_scratch && mkdir(scratch, S_IRWXU) < 0)
        return fail_system(error, "cannot create %s", scratch);
    if (open_command(run, error) < 0 ||
        !(run->observer =
              observer_open(&run->supervisor, run->plan->core, &run->results.command.env, error)) ||
        open_files(run, error) < 0)
        return -1;
    if (run->agent)
        agent_await_parser(run->agent);
    supervisor_check_signals(&run->supervisor);
    revocation_check(run->revocation);
    *error = *findings_verdict(&run->supervisor.findings);
    if (error->reason)
        return -1;
    /* An approval serves once, so it is used up only when nothing else can refuse the launch. */
    const struct approval *approval = run->options->approval;
    return approval ? approval_use(&run->plan->core->context, approval, error) : 0;
}

static void judge_exit(struct findings *findings, const struct exit_record *exit)
{
    struct error verdict;
    if (exit_status(exit) == 0)
        return;
    if (exit->signal)
        error_set(&verdict, REASON_SIGNAL, "the command was ended by signal %d (%s)", exit->signal,
                  strsignal(exit->signal));
    else
        error_set(&verdict, REASON_EXIT_STATUS, "the command exited with status %d", exit->code);
    verdict.exit_code = exit_status(exit);
    findings_add_error(findings, &verdict);
}

static void announce_start(const struct run *run)
{
    cJSON *event = cJSON_CreateObject();
    json_add_text(event, "id", run->plan->core->contract->id);
    json_add_text(event, "digest", run->plan->digest.hex);
    events_send(run->supervisor.events, "started", event);
}

static int launch(struct run *run, struct error *error)
{
    const struct plan *plan = run->plan->core;
    struct run_results *results = &run->results;
    struct job_spec spec = job_spec_of(plan);
    spec.sandbox.program = plan->executable.path;
    spec.sandbox.identity = &plan->executable;
    spec.sandbox.argv = &results->command.argv;
    spec.sandbox.env = &results->command.env;
    if (plan->contract->stdin_mode == STDIN_INHERIT && !plan->context.stdin_claimed)
        spec.stdin_fd = STDIN_FILENO;
    spec.out.fd = run->options->stdout_fd;
    spec.err.fd = run->options->stderr_fd;
    spec.terminal = run->options->terminal;
    spec.network = network_for_job(run->network);
    spec.paths = run->paths;
    if (run->agent && agent_attach(run->agent, &spec, run->options->stream, error) < 0)
        return -1;

    if (observer_attach(run->observer, JOB_COMMAND, &spec, error) < 0)
        return -1;
    announce_start(run);
    if (run->agent)
        status_enter(&run->supervisor, PHASE_AGENT, run->plan->agent->lane->name);
    else
        status_enter(&run->supervisor, PHASE_COMMAND, NULL);
    results->ran = job_run(&run->supervisor, &spec, &results->job, error) == 0;
    observer_detach(run->observer);
    revocation_check(run->revocation);
    if (!results->ran)
        findings_add_error(&run->supervisor.findings, error);
    else if (!run->agent && !results->job.ended_by_run)
        judge_exit(&run->supervisor.findings, &results->job.exit);
    /* A command may have spent tokens before its sandbox was lost. */
    if (results->ran || results->job.lost)
        results->network = network_finish(run->network);
    if (results->ran && run->agent)
        results->agent =
            agent_finish(run->agent, &results->job, results->network.required.network.count);
    results->agent.record = observer_check_agent(run->observer, results->agent.record);
    return 0;
}

/* After the command's last process is gone, whatever the verdict. */
static void inspect_files(struct run *run)
{
    const struct agent_record *agent = run->results.agent.record;
    status_enter(&run->supervisor, PHASE_SAVE, NULL);
    run->inspection = ask(
        run, (struct work_request){WORK_INSPECT, .session_id = agent ? agent->session_id : NULL});
}

static void run_check(struct run *run, enum check_kind kind)
{
    struct worker *worker = run->plan->worker;
    status_enter(
        &run->supervisor, PHASE_CHECK,
        text_shell_command(run->supervisor.arena, &run->plan->core->contract->accept->command));
    const struct work_reply view =
        ask(run, (struct work_request){WORK_VIEW_FOR_CHECK, .check = kind});
    struct error error;
    if (view.error.reason)
        return;
    if (rights_check_mounts(&worker->rights, worker->plan, &view.mounts, view.staged, &error) < 0) {
        findings_add_error(&run->supervisor.findings, &error);
        return;
    }
    struct plan *plan = arena_duplicate(run->supervisor.arena, run->plan->core, sizeof *plan);
    plan->mounts = view.mounts;
    plan->staged = view.staged;
    if (kind == CHECK_PRISTINE)
        plan->run_folder = path_join(run->supervisor.arena, plan->run_folder, PRISTINE_NAME);
    acceptance_run(&run->supervisor, run->observer, plan, run->paths, &run->results.acceptance);
    revocation_check(run->revocation);
    /* Without mounts, the check's writes are real, and may have reached a protected path. */
    if (plan->kind->landlock_only)
        ask(run, (struct work_request){.work = WORK_CHECK_PROTECTED});
}

/* The patch has passed by now, so this check's failure only asks for a review. */
static void run_pristine_check(struct run *run)
{
    struct findings *findings = &run->supervisor.findings;
    struct acceptance_result *result = &run->results.acceptance;
    const struct acceptance_record *passed = result->record;
    result->record = NULL;
    run_check(run, CHECK_PRISTINE);
    run->results.pristine = result->record;
    result->record = passed;
    if (findings->list.count == 1 &&
        findings_verdict(findings)->reason == REASON_ACCEPTANCE_FAILED) {
        findings->list.count = 0;
        run->inspection.review =
            ask(run, (struct work_request){.work = WORK_HOLD_CHECK_FILES}).review;
    }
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
static void check_and_prepare_landing(struct run *run)
{
    const struct plan *plan = run->plan->core;
    const struct accept *accept = plan->contract->accept;
    const bool has_check = accept && accept->command.count;
    for (int checks = 1; is_succeeding(run); checks++) {
        for (enum check_kind kind = 0; kind < CHECK_KINDS && has_check; kind++) {
            if (!is_succeeding(run) || !check_is_due(run, kind, checks > 1))
                continue;
            if (kind == CHECK_PRISTINE)
                run_pristine_check(run);
            else
                run_check(run, kind);
        }
        if (!plan->staged || plan->contract->stage != STAGE_APPLY || !is_succeeding(run) ||
            run->inspection.review)
            return;
        const struct work_request request = {WORK_PREPARE_LANDING,
                                             .may_recheck = has_check && checks < CHECKS_MAX};
        status_enter(&run->supervisor, PHASE_LAND, NULL);
        const struct work_reply reply = ask(run, request);
        *run->options->landing_prepared = reply.landing_prepared;
        if (!reply.host_changed || !request.may_recheck)
            return;
    }
}

/* This comes last, since review_required promises `apply` that nothing else is wrong. */
static void ask_for_review(struct run *run)
{
    if (run->inspection.review && is_succeeding(run))
        findings_add(&run->supervisor.findings, REASON_REVIEW_REQUIRED, "%s",
                     run->inspection.review);
}

/* An answer that fits a schema is for a program, which must not act on a run that went wrong. */
static void deliver_answer(struct run *run)
{
    const bool went_well = is_succeeding(run) && !run->inspection.review;
    const char *answer = run->plan->agent->schema && !went_well ? NULL : run->results.agent.answer;
    const struct stream_record record =
        answer_deliver(&run->supervisor, answer, run->options->stdout_fd);
    run->results.answer = arena_copy(run->supervisor.arena, record);
}

/*
 * Names the features whose system calls were refused. Many programs try such a call and go on
 * without it, so this is worth saying only after a failure.
 */
static void name_features(struct run *run)
{
    const enum reason reason = findings_verdict(&run->supervisor.findings)->reason;
    if (reason_outcome(reason) != OUTCOME_FAILED && reason != REASON_ACCEPTANCE_FAILED)
        return;
    run->results.required_features = run->supervisor.refused_features;
    for (unsigned rest = run->results.required_features; rest; rest &= rest - 1)
        supervisor_notice(
            &run->supervisor,
            "the run was refused a system call of the %s feature; allow it with --feature %s",
            feature_name(rest), feature_name(rest));
}

/* After a worker has failed, the scratch directory may hold the only copy of the run's work. */
static void remove_scratch(struct run *run)
{
    const char *scratch = run->plan->core->scratch;
    if (!run->plan->files.needs_scratch)
        return;
    if (run->plan->worker->failure.reason && (run->results.ran || run->results.job.lost))
        supervisor_notice(&run->supervisor, "what was not saved of the run's work is kept in %s",
                          scratch);
    else if (tree_remove_promptly(scratch) < 0)
        supervisor_notice(&run->supervisor, "cannot remove %s: %s", scratch, strerror(errno));
}

static void close_all(struct run *run)
{
    struct worker *worker = run->plan->worker;
    run->results.files = ask(run, (struct work_request){.work = WORK_CLOSE}).records;
    worker->supervisor = NULL;
    if (!run->options->landing_prepared || !*run->options->landing_prepared)
        worker_dismiss(worker);
    agent_run_release(&run->agent);
    network_release(&run->network);
    remove_scratch(run);
    supervisor_check_signals(&run->supervisor);
    supervisor_release(&run->supervisor);
}

struct receipt supervise(struct arena *arena, const struct run_plan *plan,
                         const struct run_options *options)
{
    struct run run = {.plan = plan, .options = options, .results.command.argv = plan->core->argv};
    const struct limits limits = limits_of(plan->core, options);
    const struct holdings held = holdings_of(plan, &limits);
    list_add_all(arena, &run.results.command.env, &plan->core->env);
    supervisor_open(&run.supervisor, arena, options->caller, &limits);
    run.supervisor.round = 1;
    run.supervisor.rounds = plan->core->contract->accept ? plan->core->contract->accept->rounds : 1;
    run.supervisor.events = options->events;
    run.supervisor.spare = options->spare;
    run.supervisor.idle = options->idle;
    run.supervisor.worker = plan->worker->pid;
    plan->worker->supervisor = &run.supervisor;
    events_attach(options->events, &run.supervisor.loop);
    run.revocation = revocation_open(&run.supervisor, &held);

    struct error error;
    const bool opened = open_all(&run, &error) == 0;
    if (!opened || launch(&run, &error) < 0)
        findings_add_error(&run.supervisor.findings, &error);
    files_remove_untouched(&run.prepared);
    if (opened)
        inspect_files(&run);
    if (run.results.ran)
        check_and_prepare_landing(&run);
    status_enter(&run.supervisor, PHASE_DONE, NULL);
    if (run.results.ran && plan->agent && !options->stream && !options->terminal)
        deliver_answer(&run);
    run.results.observation = observer_finish(run.observer);
    name_features(&run);
    close_all(&run);
    ask_for_review(&run);
    return receipt_of(arena, plan, &run.results, &run.supervisor.findings);
}
