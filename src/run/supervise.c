/* The order of a run: open, launch, inspect, check, close. */
#include "run/supervise.h"

#include "agent/answer.h"
#include "changes/review.h"
#include "run/prepare.h"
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
    struct changes *changes;
    const struct path_watch *paths;
    struct run_results results;
};

static bool is_succeeding(const struct run *run)
{
    return !findings_verdict(&run->supervisor.findings)->reason;
}

/* A person at a terminal needs no wall limit, and an approval's end is one. */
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
    if (!run->network || !plan->agent)
        return run->network ? 0 : -1;
    const struct agent_spec agent = {
        plan->core, plan->agent, run->options->admission, network_gateway(run->network),
        plan->core->kind->has_mounts && (plan->stage || (plan->git && plan->git->workspace))};
    run->agent = agent_open(&run->supervisor, &agent, command, error);
    return run->agent ? 0 : -1;
}

/* After an agent has the workspace's lock. */
static int open_files(struct run *run, struct error *error)
{
    struct supervisor *supervisor = &run->supervisor;
    const struct run_plan *plan = run->plan;
    const struct changes_spec spec = {plan->core, plan->stage, plan->git,
                                      plan->agent ? plan->agent->state : NULL,
                                      run->options->events_path};
    if (files_prepare(plan->core, -1, supervisor->arena, &run->prepared, error) < 0 ||
        !(run->changes = changes_open(supervisor, &spec, error)) ||
        (plan->stage && files_prepare(plan->core, changes_stage(run->changes)->view.fd,
                                      supervisor->arena, &run->prepared, error) < 0))
        return -1;
    run->paths = path_watch_new(supervisor->arena, plan->core);
    return 0;
}

static int open_all(struct run *run, struct error *error)
{
    if (scratch_create(run->plan, error) < 0 || open_command(run, error) < 0 ||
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
    /* Last, so that no other refusal uses it up. */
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
    results->ran = job_run(&run->supervisor, &spec, &results->job, error) == 0;
    observer_detach(run->observer);
    revocation_check(run->revocation);
    if (!results->ran)
        findings_add_error(&run->supervisor.findings, error);
    else if (!run->agent && !results->job.ended_by_run)
        judge_exit(&run->supervisor.findings, &results->job.exit);
    /* A sandbox that was lost may have spent tokens before. */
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
    const struct changes_result files = run->results.files =
        changes_inspect(run->changes, agent ? agent->session_id : NULL);
    if (!run->plan->stage)
        acceptance_judge_changes(&run->supervisor, run->plan->core->contract->accept, files.record,
                                 files.git);
}

static void run_check(struct run *run, enum check_kind kind)
{
    struct error error;
    const struct plan *plan = check_view_next(changes_views(run->changes), kind, &error);
    if (!plan) {
        findings_add_error(&run->supervisor.findings, &error);
        return;
    }
    acceptance_run(&run->supervisor, run->observer, plan, run->paths, &run->results.acceptance);
    revocation_check(run->revocation);
    /* Only mounts can discard what the check writes. */
    if (plan->kind->landlock_only)
        changes_check_protected(run->changes);
}

/* The patch has passed by now, so this check's failure only asks for a review. */
static void run_pristine_check(struct run *run)
{
    struct findings *findings = &run->supervisor.findings;
    struct acceptance_result *result = &run->results.acceptance;
    struct stage_run *stage = changes_stage(run->changes);
    const struct acceptance_record *passed = result->record;
    result->record = NULL;
    run_check(run, CHECK_PRISTINE);
    stage->record.pristine = result->record;
    result->record = passed;
    if (findings->list.count == 1 &&
        findings_verdict(findings)->reason == REASON_ACCEPTANCE_FAILED) {
        findings->list.count = 0;
        stage_run_hold_check_files(stage);
    }
}

static struct held_files held_for_review(const struct run *run)
{
    const struct stage_record *stage = run->results.files.stage;
    return stage ? review_of_patch(run->supervisor.arena, &stage->review) : (struct held_files){0};
}

/* What lands is what was checked, so a host's edit since then asks for another check. */
static void check_and_prepare_landing(struct run *run)
{
    const struct plan *plan = run->plan->core;
    struct stage_run *stage = changes_stage(run->changes);
    for (int checks = 1; is_succeeding(run); checks++) {
        for (enum check_kind kind = 0; kind < CHECK_KINDS && plan->accept_program; kind++) {
            if (!is_succeeding(run) || !check_is_due(changes_views(run->changes), kind, checks > 1))
                continue;
            if (kind == CHECK_PRISTINE)
                run_pristine_check(run);
            else
                run_check(run, kind);
        }
        if (!stage || plan->contract->stage != STAGE_APPLY || !is_succeeding(run) ||
            held_for_review(run).count ||
            stage_run_prepare_landing(stage, plan->accept_program && checks < CHECKS_MAX,
                                      run->options->landing))
            return;
    }
}

/* Last of all: this reason promises that nothing else is wrong, so `apply` needs no --force. */
static void ask_for_review(struct run *run)
{
    const struct held_files held = held_for_review(run);
    if (held.count && is_succeeding(run))
        findings_add(&run->supervisor.findings, REASON_REVIEW_REQUIRED, "%s",
                     review_message(run->supervisor.arena, &held, run->plan->core->context.run_id));
}

/* An answer that fits a schema is for a program, which must not act on a run that went wrong. */
static void deliver_answer(struct run *run)
{
    const bool went_well = is_succeeding(run) && !held_for_review(run).count;
    const char *answer = run->plan->agent->schema && !went_well ? NULL : run->results.agent.answer;
    const struct stream_record record =
        answer_deliver(&run->supervisor, answer, run->options->stdout_fd);
    run->results.answer = arena_copy(run->supervisor.arena, record);
}

/* Programs try such calls and go on without them, so they are worth a word only after a failure. */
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

static void close_all(struct run *run)
{
    changes_release(&run->changes);
    agent_run_release(&run->agent);
    network_release(&run->network);
    if (scratch_remove(run->plan) < 0)
        supervisor_notice(&run->supervisor, "cannot remove %s: %s", run->plan->core->scratch,
                          strerror(errno));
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
    run.supervisor.events = options->events;
    run.supervisor.spare = options->spare;
    run.supervisor.idle = options->idle;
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
    if (run.results.ran && plan->agent && !options->stream && !options->terminal)
        deliver_answer(&run);
    run.results.observation = observer_finish(run.observer);
    name_features(&run);
    close_all(&run);
    ask_for_review(&run);
    return receipt_of(arena, plan, &run.results, &run.supervisor.findings);
}
