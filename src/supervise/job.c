#include "supervise/job.h"

#include "base/system.h"
#include "sandbox/processes.h"
#include "supervise/gauge.h"
#include "supervise/network.h"
#include "supervise/sentry.h"
#include "supervise/terminal.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

static const double setup_check_seconds = 1;

struct job {
    struct run *run;
    const struct job_spec *spec;
    struct job_result *result;
    struct sandbox sandbox;
    struct watch reports; /* its deadline is the time to kill */
    struct watch setup;
    struct relay out;
    struct relay err;
    struct terminal terminal;
    struct gauge gauge;
    struct rusage usage;
    struct error failure; /* why the command never ran */
    bool ready;
    bool ended;
    bool over;
    bool suspended;
};

bool job_is_main(const struct job *job)
{
    return job && job->spec->role == JOB_MAIN;
}

bool job_is_limited(const struct job *job)
{
    return job && job->spec->role != JOB_ERRAND;
}

int exit_status(const struct exit_record *exit)
{
    return exit->signal ? EXIT_SIGNAL_BASE + exit->signal : exit->code;
}

void job_interrupt(struct job *job, int signal)
{
    if (!job_is_limited(job) || job->over)
        return;
    sandbox_signal(&job->sandbox, signal);
    if (signal != SIGKILL)
        sandbox_signal(&job->sandbox, SIGCONT);
    if (!job->result->ended_by_run)
        job->reports.deadline = clock_seconds() + job->run->plan->limits.value[LIMIT_GRACE_SECONDS];
    job->result->ended_by_run = true;
}

void run_end(struct run *run, enum ending ending)
{
    if (run->job && (ending == END_AT_ONCE || !run->job->result->ended_by_run))
        job_interrupt(run->job, ending == END_AT_ONCE ? SIGKILL : SIGTERM);
}

void job_control_signal(struct job *job, int signal)
{
    if (!job_is_limited(job) || job->over)
        return;
    const bool has_terminal = job->spec->terminal;
    if (signal == SIGWINCH && has_terminal) {
        terminal_resize(&job->terminal);
        return;
    }
    if (signal != SIGWINCH)
        job->suspended = signal == SIGTSTP;
    if (has_terminal && signal == SIGCONT)
        terminal_take(&job->terminal);
    else if (has_terminal)
        terminal_leave(&job->terminal);
    sandbox_signal(&job->sandbox, signal == SIGTTIN ? SIGCONT : signal);
}

/* Ctrl-Z reached only the command, and the caller's shell must see its own job stop. */
static void follow_stop(struct job *job)
{
    const struct job_control *job_control = job->run->options->caller->job_control;
    if (!job->spec->terminal || !job_control || job->suspended || job->result->ended_by_run)
        return;
    job->suspended = true;
    terminal_leave(&job->terminal);
    kill(-job_control->group, SIGTSTP);
}

static void start_relay(struct job *job, struct relay *relay, int source_fd)
{
    const bool is_out = relay == &job->out;
    *relay = (struct relay){
        .run = job->run,
        .name = is_out ? "stdout" : "stderr",
        .outlet = is_out ? job->spec->out : job->spec->err,
        .most_bytes =
            job_is_limited(job) ? job->run->plan->limits.value[LIMIT_OUTPUT_BYTES] : INFINITY,
    };
    relay_start(relay, source_fd);
}

static void take_over(struct job *job, struct report *ready)
{
    int *fds = ready->fds;
    job->ready = true;
    job->result->landlock_abi = ready->value;
    if (!job_is_limited(job)) {
        fd_release(&fds[HANDED_PROC]);
        fd_release(&fds[HANDED_STORE]);
        return;
    }
    gauge_start(&job->gauge, job->run, job->sandbox.pid, fds[HANDED_PROC], fds[HANDED_STORE],
                ready->store_bytes);
    network_adopt(job->run, fds + HANDED_LISTENERS, ready->fd_count - HANDED_LISTENERS);
    if (fds[HANDED_TERMINAL] >= 0) {
        start_relay(job, &job->out, fds[HANDED_TERMINAL]);
        job->out.shares_source = true;
        terminal_attach(&job->terminal, fds[HANDED_TERMINAL]);
    }
}

static void note_report(struct job *job, struct report *report)
{
    const struct mounts *mounts = job->spec->sandbox.mounts;
    switch (report->kind) {
    case REPORT_SKIPPED:
        if (mounts->items[report->value].kind == MOUNT_BIND)
            list_add(job->run->arena, &job->result->skipped, mounts->items[report->value].path);
        break;
    case REPORT_READY:
        take_over(job, report);
        break;
    case REPORT_FAILED:
        if (!job->failure.reason)
            job->failure = report->error;
        break;
    case REPORT_STOPPED:
        follow_stop(job);
        break;
    case REPORT_ENDED:
        job->ended = job->over = true;
        job->usage = report->usage;
        job->result->exit = WIFSIGNALED(report->value)
                                ? (struct exit_record){.signal = WTERMSIG(report->value)}
                                : (struct exit_record){.code = WEXITSTATUS(report->value)};
        break;
    }
}

static void on_report(void *owner, short events)
{
    struct job *job = owner;
    struct report report;
    if (!events) {
        job->result->ended_by_run = true;
        sandbox_signal(&job->sandbox, SIGKILL);
        return;
    }
    const int result = sandbox_receive(&job->sandbox, &report);
    if (result > 0)
        note_report(job, &report);
    else if (result == 0 || errno != EINTR)
        job->over = true;
    if (result < 0 && job->over)
        error_set_errno(&job->failure, REASON_LAUNCHER_ERROR, "cannot hear from the sandbox");
}

/* A first process that is stuck in its set-up, as on a dead mount, reads no order. */
static void check_setup(void *owner, short events)
{
    (void)events;
    struct job *job = owner;
    if (job->ready || job->over)
        return;
    job->over = job->result->ended_by_run;
    job->setup.deadline = clock_seconds() + setup_check_seconds;
    if (!job_is_limited(job))
        return;
    if (job->over)
        job->failure = job->run->receipt->verdict;
    else
        gauge_check_time(job->run);
}

/* Gives the command's end. */
static int open_stream(struct job *job, struct relay *relay, bool as_socket)
{
    int ends[2];
    if ((as_socket ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)
                   : pipe2(ends, O_CLOEXEC)) < 0)
        return -1;
    scoped(fd) int theirs = ends[1];
    start_relay(job, relay, ends[0]);
    return fcntl(ends[0], F_SETFL, O_NONBLOCK) < 0 ? -1 : fd_take(&theirs);
}

static int start(struct job *job, struct error *error)
{
    const struct job_spec *spec = job->spec;
    struct sandbox_spec sandbox = spec->sandbox;
    if (spec->terminal && terminal_open(&job->terminal, job->run, error) < 0)
        return -1;
    job->result->merged = spec->terminal && isatty(spec->err.fd);

    scoped(fd) int empty = spec->stdin_fd < 0 ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1;
    scoped(fd) int out =
        spec->terminal ? USE_TERMINAL : open_stream(job, &job->out, spec->private_stdout);
    scoped(fd) int err = job->result->merged ? USE_TERMINAL : open_stream(job, &job->err, false);
    sandbox.streams[STDIN_FILENO] = spec->terminal       ? USE_TERMINAL
                                    : spec->stdin_fd < 0 ? empty
                                                         : spec->stdin_fd;
    sandbox.streams[STDOUT_FILENO] = out;
    sandbox.streams[STDERR_FILENO] = err;
    if (sandbox.streams[STDIN_FILENO] == -1 || out == -1 || err == -1)
        return fail_system(error, "cannot make the command's streams");
    sandbox.terminal = spec->terminal ? &job->terminal.settings : NULL;
    sandbox.listeners = job_is_limited(job) ? network_listeners(job->run) : NULL;
    if (sandbox.kind != KIND_MANAGED && prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        return fail_system(error, "cannot adopt the command's processes");
    return sandbox_start(&sandbox, &job->sandbox, error);
}

/* Without a pid namespace, a first process that was killed leaves its tree to the supervisor. */
static void end_orphans(const struct run *run)
{
    for (bool found = true; found;) {
        scoped(arena) struct arena arena = {0};
        const struct processes killed = processes_kill_children(&arena, network_process(run));
        list_each (process, &killed)
            waitpid(process->pid, NULL, __WALL);
        found = killed.count > 0;
    }
}

static uint64_t milliseconds(struct timeval time)
{
    return (uint64_t)(time.tv_sec * 1000 + time.tv_usec / 1000);
}

static void follow(struct job *job)
{
    struct run *run = job->run;
    const double began = clock_seconds();
    const double deadline = job_is_limited(job) ? 0 : began + job->spec->errand_seconds;
    job->reports = (struct watch){job->sandbox.channel, POLLIN, deadline, on_report, job};
    job->setup = (struct watch){-1, 0, began + setup_check_seconds, check_setup, job};
    loop_add(&run->loop, &job->reports);
    loop_add(&run->loop, &job->setup);
    while (!job->over)
        run_turn(run);
    loop_remove(&run->loop, &job->reports);
    loop_remove(&run->loop, &job->setup);
    job->result->resources = (struct resources_record){
        (uint64_t)((clock_seconds() - began) * 1000), milliseconds(job->usage.ru_utime),
        milliseconds(job->usage.ru_stime), (uint64_t)job->usage.ru_maxrss * 1024};

    if (job_is_limited(job))
        sentry_check(run);
    gauge_finish(&job->gauge, &job->usage);
    if (job->ended && job->spec->sandbox.kind == KIND_MANAGED)
        sandbox_leave(&job->sandbox);
    sandbox_release(&job->sandbox);
    if (!job->ended && job->spec->sandbox.kind != KIND_MANAGED)
        end_orphans(run);
    job->result->lost = job->ready && !job->ended;
    if (!job->ended && !job->failure.reason)
        error_set(&job->failure, REASON_LAUNCHER_ERROR, "the sandbox's first process was killed");
}

int job_run(struct run *run, const struct job_spec *spec, struct job_result *result,
            struct error *error)
{
    struct job job = {.run = run, .spec = spec, .result = result};
    *result = (struct job_result){0};
    run->job = &job;
    run->last_activity = clock_seconds();
    if (start(&job, &job.failure) == 0)
        follow(&job);
    run->job = NULL;

    relay_finish(&job.terminal.keys);
    relays_flush(run, (struct relay *[]){&job.out, &job.err}, 2);
    terminal_close(&job.terminal);
    if (job.terminal.interrupted)
        run_judge_error(run, &(struct error){REASON_CANCELLED, EXIT_SIGNAL_BASE + SIGINT,
                                             "cancelled by Ctrl-C"});
    result->out = job.out.record;
    result->err = job.err.record;
    if (!job.failure.reason)
        return 0;
    *error = job.failure;
    return -1;
}

struct job_spec job_spec_of(const struct run *run, enum job_role role)
{
    const struct plan *plan = run->plan;
    const bool limited = role != JOB_ERRAND;
    return (struct job_spec){
        .role = role,
        .sandbox = {.kind = plan->boundary.kind,
                    .mounts = &plan->mounts,
                    .lenient = role != JOB_MAIN,
                    .tmp_bytes = limited ? plan->limits.value[LIMIT_TMP_BYTES] : INFINITY,
                    .processes = limited ? plan->limits.value[LIMIT_PROCESSES] : INFINITY,
                    .argv = &run->argv,
                    .env = &run->env,
                    .cwd = plan->cwd},
        .stdin_fd = -1,
    };
}
