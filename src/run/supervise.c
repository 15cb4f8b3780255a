/* The order of a run: open, then launch, inspect and check in each round, and close. */
#include "run/supervise.h"

#include "agent/answer.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "job/status.h"
#include "run/checks.h"
#include "run/setup.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

/*
 * A run that its caller ends has no wall limit by default, but a wrapped CLI's check can outlive
 * the client. No run outlasts its approval.
 */
static struct limits limits_of(const struct plan *plan, const struct run_options *options)
{
    struct limits limits = plan->limits;
    double *wall = &limits.value[LIMIT_WALL_SECONDS];
    const struct contract *contract = plan->contract;
    const bool is_attended =
        options->terminal || (contract->agent && contract->agent->wrapped && !contract->accept);
    if (is_attended && !limits.given[LIMIT_WALL_SECONDS])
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
                             plan->agent && !plan->provider,
                             &core->setup_hosts};
}

/* Each round's command has a network of its own, whose gateway goes on from the last one. */
static int open_command(struct run *run, const struct failed_job *failure, struct error *error)
{
    const struct run_plan *plan = run->plan;
    struct command command = {.argv = plan->core->argv};
    scoped(network) struct network *earlier = run->network;
    const struct network_spec network = {plan->core, plan->provider, plan->core->contract->agent,
                                         run->options->replay,
                                         .earlier = earlier ? network_gateway(earlier) : NULL};
    list_add_all(run->supervisor.arena, &command.env, &plan->core->env);
    run->network = network_open(&run->supervisor, &network, &command.env, error);
    if (!run->network)
        return -1;
    const struct gateway *gateway = network_gateway(run->network);
    const struct agent_spec agent = {plan->core,   plan->agent,
                                     plan->worker, run->options->admission,
                                     gateway,      plan->files.git_follows};
    if (run->agent && agent_reopen(run->agent, gateway, failure, &command, error) < 0)
        return -1;
    if (plan->agent && !run->agent &&
        !(run->agent = agent_open(&run->supervisor, &agent, &command, error)))
        return -1;
    run->supervisor.usage = gateway ? &gateway->view.usage : NULL;
    run->results.command = command;
    return 0;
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
    run->view = worker_call(plan->worker, arena, request);
    *error = run->view.error;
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
    if (open_command(run, NULL, error) < 0 ||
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

/* Gives NULL with a finding. Only a set-up's layer changes the mounts that were planned. */
static const struct plan *plan_of_command(struct run *run)
{
    if (!run->plan->core->contract->setup)
        return run->plan->core;
    return run_prepare_view(run, &run->view, (struct work_request){.work = WORK_REOPEN_FILES});
}

static void record_round(struct run *run, bool ended)
{
    struct arena *arena = run->supervisor.arena;
    struct run_results *results = &run->results;
    const struct network_result network = network_finish(run->network);
    results->network = network_result_sum(arena, &results->network, &network);
    run->supervisor.spent = results->network.usage;
    run->supervisor.usage = NULL;
    if (!run->agent)
        return;
    struct usage_record usage = {network.usage, NULL};
    if (ended) {
        results->agent = agent_finish(run->agent, &results->job, network.required.network.count);
        usage.reported = results->agent.usage;
    }
    list_add(arena, &results->rounds, (struct round_record){.usage = arena_copy(arena, usage)});
}

/* Gives true if the command started, and its end is known. Any failure is a finding. */
static bool launch(struct run *run, const struct plan *plan)
{
    struct run_results *results = &run->results;
    struct error error;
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
    spec.earlier = &results->job;
    if ((run->agent && agent_attach(run->agent, &spec, run->options->stream, &error) < 0) ||
        observer_attach(run->observer, JOB_COMMAND, &spec, &error) < 0) {
        findings_add_error(&run->supervisor.findings, &error);
        return false;
    }
    if (run->agent)
        status_enter(&run->supervisor, PHASE_AGENT, run->plan->agent->lane->name);
    else
        status_enter(&run->supervisor, PHASE_COMMAND, NULL);
    struct job_result job;
    const bool ended = job_run(&run->supervisor, &spec, &job, &error) == 0;
    observer_detach(run->observer);
    revocation_check(run->revocation);
    if (!ended)
        findings_add_error(&run->supervisor.findings, &error);
    else if (!run->agent && !job.ended_by_run)
        judge_exit(&run->supervisor.findings, &job.exit);
    if (ended || !results->ran)
        results->job = job;
    results->ran = results->ran || ended;
    /* A command may have spent tokens before its sandbox was lost. */
    if (ended || job.lost) {
        results->may_have_run = true;
        record_round(run, ended);
    }
    return ended;
}

/* After the command's last process is gone, whatever the verdict. */
static void inspect_files(struct run *run)
{
    const struct agent_record *agent = run->results.agent.record;
    status_enter(&run->supervisor, PHASE_SAVE, NULL);
    run->inspection = run_ask(
        run, (struct work_request){WORK_INSPECT, .session_id = agent ? agent->session_id : NULL});
}

static bool renew_command(struct run *run, const struct failed_job *failure)
{
    struct error error;
    if (open_command(run, failure, &error) < 0 ||
        files_prepare(run->plan->core, -1, run->supervisor.arena, &run->prepared, &error) < 0)
        findings_add_error(&run->supervisor.findings, &error);
    agent_await_parser(run->agent);
    supervisor_check_signals(&run->supervisor);
    return run_is_succeeding(run);
}

static void run_round(struct run *run)
{
    struct run_results *results = &run->results;
    const struct failed_job failure = run->failure;
    const struct plan *plan = plan_of_command(run);
    /* The prompt depends on the files, so it is made again once they are in place. */
    const bool renews = run->supervisor.round > 1 || run->view.has_conflicts;
    const bool ended = plan && (!renews || renew_command(run, &failure)) && launch(run, plan);
    files_remove_untouched(&run->prepared);
    run->failure = (struct failed_job){0};
    /* Without a plan the view may be a set-up's, and any earlier work is saved already. */
    if (!plan)
        return;
    results->acceptance = results->pristine = NULL;
    inspect_files(run);
    if (ended)
        run_check_and_prepare_landing(run);
    if (ended && run->agent)
        results->rounds.items[results->rounds.count - 1].acceptance = results->acceptance;
}

/* Until the next round's command has run, the work so far stays as the last round saved it. */
static bool open_next_round(struct run *run)
{
    struct supervisor *supervisor = &run->supervisor;
    supervisor_check_signals(supervisor);
    if (supervisor->round == supervisor->rounds || !run->failure.output ||
        !run_pardon(run, run->failure.is_setup ? REASON_SETUP_FAILED : REASON_ACCEPTANCE_FAILED))
        return false;
    supervisor->round++;
    status_enter(supervisor, PHASE_COPY, NULL);
    run->view = run_ask(run, (struct work_request){.work = WORK_REOPEN_FILES});
    return run_is_succeeding(run);
}

/* This comes last, since review_required promises `apply` that nothing else is wrong. */
static void ask_for_review(struct run *run)
{
    if (run->inspection.review && run_is_succeeding(run))
        findings_add(&run->supervisor.findings, REASON_REVIEW_REQUIRED, "%s",
                     run->inspection.review);
}

/* An answer that fits a schema is for a program, which must not act on a run that went wrong. */
static void deliver_answer(struct run *run)
{
    const bool went_well = run_is_succeeding(run) && !run->inspection.review;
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
    if (reason_outcome(reason) != OUTCOME_FAILED && reason != REASON_ACCEPTANCE_FAILED &&
        reason != REASON_SETUP_FAILED)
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
    if (run->plan->worker->failure.reason && run->results.may_have_run)
        supervisor_notice(&run->supervisor, "what was not saved of the run's work is kept in %s",
                          scratch);
    else if (tree_remove_promptly(scratch) < 0)
        supervisor_notice(&run->supervisor, "cannot remove %s: %s", scratch, strerror(errno));
}

static void close_all(struct run *run)
{
    struct worker *worker = run->plan->worker;
    const struct work_reply reply = run_ask(run, (struct work_request){.work = WORK_CLOSE});
    run->results.files = reply.records;
    run->results.layer = reply.layer;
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
    if (open_all(&run, &error) < 0) {
        findings_add_error(&run.supervisor.findings, &error);
    } else {
        announce_start(&run);
        do
            run_round(&run);
        while (open_next_round(&run));
    }
    files_remove_untouched(&run.prepared);
    status_enter(&run.supervisor, PHASE_DONE, NULL);
    if (run.results.ran && plan->agent && !options->stream && !options->terminal)
        deliver_answer(&run);
    run.results.observation = observer_finish(run.observer, &run.results.agent.record);
    name_features(&run);
    close_all(&run);
    ask_for_review(&run);
    return receipt_of(arena, plan, &run.results, &run.supervisor.findings);
}
