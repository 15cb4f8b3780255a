/* The order of a run: open, launch, judge, close. */
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "supervise/acceptance.h"
#include "supervise/agent.h"
#include "supervise/approval.h"
#include "supervise/job.h"
#include "supervise/network.h"
#include "supervise/prepare.h"
#include "supervise/sentry.h"
#include "supervise/workspace.h"

#include <signal.h>
#include <string.h>

/* A copy that lives as long as the receipt. */
#define kept(run, value)                                                                           \
    ((__typeof__(value) *)memcpy(arena_alloc((run)->arena, sizeof(value)), &(value), sizeof(value)))

/* An agent's raw events, on their way to the run's folder. */
struct event_log {
    struct run *run;
    int fd;
    struct hasher hasher;
    struct stream_record record;
};

static void log_events(void *owner, const char *bytes, size_t size)
{
    struct event_log *log = owner;
    hasher_add(&log->hasher, bytes, size);
    log->record.bytes += size;
    if (log->fd >= 0 && fd_write_all(log->fd, bytes, size) < 0) {
        run_judge(log->run, REASON_LAUNCHER_ERROR, "cannot keep the agent's events in %s: %s",
                  log->run->plan->run_folder, strerror(errno));
        run_end(log->run, END_GRACEFULLY);
        fd_release(&log->fd);
    }
    agent_read_stdout(log->run, bytes, size);
}

static void note_diagnostics(void *owner, const char *bytes, size_t size)
{
    agent_read_stderr(owner, bytes, size);
}

static void record_launch(struct run *run, const struct strings *skipped_late)
{
    const struct plan *plan = run->plan;
    const struct launch_record launch = {plan->digest,
                                         run->argv,
                                         plan->cwd,
                                         environment_names(run->arena, &run->env),
                                         plan->executable.resolved,
                                         plan->executable.digest};
    struct boundary_record boundary = {
        .kind = plan->boundary.kind,
        .revision = plan->boundary.revision,
        .owner = plan->boundary.kind == KIND_EXTERNAL ? plan->context.external_owner : NULL,
        .grants = plan->authority.grants,
        .skipped = *skipped_late,
        .prepared = plan->prepared,
    };
    list_add_all(run->arena, &boundary.skipped, &plan->skipped);
    run->receipt->launch = kept(run, launch);
    run->receipt->boundary = kept(run, boundary);
}

static void record_result(struct run *run, struct job_result *result)
{
    const enum boundary_kind kind = run->plan->boundary.kind;
    struct enforcement_record enforcement = {sandbox_namespaces(run->arena, kind),
                                             result->landlock_abi, kind != KIND_BYPASS,
                                             sandbox_gaps(run->arena, kind, result->landlock_abi)};
    run->receipt->enforcement = kept(run, enforcement);
    run->receipt->exit = kept(run, result->exit);
    run->receipt->resources = kept(run, result->resources);
    run->receipt->out = kept(run, result->out);
    run->receipt->err = result->merged ? NULL : kept(run, result->err);
}

static void judge_exit(struct run *run, const struct exit_record *exit)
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
    run_judge_error(run, &verdict);
}

static int launch_command(struct run *run, struct job_spec *spec, struct job_result *result,
                          struct error *error)
{
    const struct plan *plan = run->plan;
    if (plan->contract->stdin_mode == STDIN_INHERIT && !plan->context.stdin_claimed)
        spec->stdin_fd = STDIN_FILENO;
    spec->terminal = run->options->terminal;
    if (job_run(run, spec, result, error) < 0)
        return -1;
    record_result(run, result);
    if (!result->ended_by_run)
        judge_exit(run, &result->exit);
    network_finish(run);
    return 0;
}

static int launch_agent(struct run *run, struct job_spec *spec, struct job_result *result,
                        struct error *error)
{
    const char *path = path_join(run->arena, run->plan->run_folder, "stream.jsonl");
    struct event_log log = {.run = run,
                            .fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)};
    if (log.fd < 0)
        return fail_system(error, "cannot create %s", path);
    hasher_start(&log.hasher);
    spec->stdin_fd = run->stdin_fd;
    spec->private_stdout = true;
    spec->out = (struct outlet){run->options->stream ? spec->out.fd : -1, log_events, &log};
    spec->err = (struct outlet){spec->err.fd, note_diagnostics, run};
    const int ran = job_run(run, spec, result, error);
    fd_release(&log.fd);
    if (ran < 0)
        return -1;
    record_result(run, result);
    log.record.digest = hasher_finish(&log.hasher);
    log.record.truncated = result->out.truncated;
    network_finish(run);
    agent_finish(run, result->ended_by_run ? NULL : &result->exit, kept(run, log.record));
    return 0;
}

static void deliver_answer(struct run *run)
{
    const char *answer = agent_answer(run);
    struct relay relay = {.run = run,
                          .name = "answer",
                          .outlet.fd = run->options->stdout_fd,
                          .most_bytes = run->plan->limits.value[LIMIT_OUTPUT_BYTES]};
    const int source = file_from_memory(answer ? answer : "", answer ? strlen(answer) : 0);
    if (source < 0)
        run_judge(run, REASON_LAUNCHER_ERROR, "cannot hold the answer: %s", strerror(errno));
    run->last_activity = clock_seconds();
    relay_start(&relay, source);
    relays_flush(run, (struct relay *[]){&relay}, 1);
    if (relay.sink_closed)
        run_judge_error(run, &(struct error){REASON_SIGNAL, EXIT_SIGNAL_BASE + SIGPIPE,
                                             "stdout was closed before the answer was delivered"});
    run->receipt->out = kept(run, relay.record);
}

static int open_all(struct run *run, struct prepared_files *prepared, struct error *error)
{
    const struct plan *plan = run->plan;
    if (scratch_create(plan, error) < 0 || run_open_network(run, error) < 0 ||
        (plan->agent && agent_open(run, error) < 0) ||
        files_prepare(plan, run->arena, prepared, error) < 0 || workspace_open(run, error) < 0)
        return -1;
    sentry_note_paths(run);
    sentry_check(run);
    if (!run_succeeding(run)) {
        *error = run->receipt->verdict;
        return -1;
    }
    /* Last, so that no other refusal uses it up. */
    return run->options->approval ? approval_use(plan, run->options->approval, error) : 0;
}

static int launch(struct run *run, struct job_result *result, struct error *error)
{
    struct job_spec spec = job_spec_of(run, JOB_MAIN);
    spec.sandbox.program = run->plan->executable.path;
    spec.sandbox.identity = &run->plan->executable;
    spec.out.fd = run->options->stdout_fd;
    spec.err.fd = run->options->stderr_fd;
    return run->plan->agent ? launch_agent(run, &spec, result, error)
                            : launch_command(run, &spec, result, error);
}

static void close_all(struct run *run)
{
    workspace_close(run);
    agent_close(run);
    network_close(run);
    fd_release(&run->stdin_fd);
    if (scratch_remove(run->plan) < 0)
        run_notice(run, "cannot remove %s: %s", run->plan->scratch, strerror(errno));
}

void supervise(const struct plan *plan, const struct run_options *options, struct receipt *receipt)
{
    struct run run = {.plan = plan,
                      .options = options,
                      .receipt = receipt,
                      .arena = &receipt->arena,
                      .started = clock_seconds(),
                      .argv = plan->argv,
                      .env = plan->env,
                      .stdin_fd = -1};
    struct prepared_files prepared = {0};
    struct job_result result = {0};
    struct error error;
    sentry_open(&run);
    const bool opened = open_all(&run, &prepared, &error) == 0;
    const bool ran = opened && launch(&run, &result, &error) == 0;
    if (!ran)
        run_judge_error(&run, &error);
    /* A sandbox that was lost may have spent tokens before. */
    if (!ran && result.lost)
        network_finish(&run);
    record_launch(&run, &result.skipped);
    files_remove_untouched(&prepared);
    if (opened)
        workspace_finish(&run);
    if (ran && plan->accept_program && run_succeeding(&run))
        acceptance_run(&run);
    if (ran && plan->agent && !options->stream)
        deliver_answer(&run);
    close_all(&run);
    if (caller_check(options->caller, &error) < 0)
        run_judge_error(&run, &error);
    loop_release(&run.loop);
}
