#include "job/supervisor.h"

#include "base/system.h"

#include <poll.h>
#include <signal.h>
#include <sys/param.h>

static void interrupt(struct supervisor *supervisor, int signal)
{
    if (supervisor->job)
        supervisor->job->interrupt(supervisor->job->owner, signal);
}

void supervisor_end_job(struct supervisor *supervisor, enum ending ending)
{
    const struct running_job *job = supervisor->job;
    if (job && !job->internal && (ending == END_AT_ONCE || !job->interrupted))
        interrupt(supervisor, ending == END_AT_ONCE ? SIGKILL : SIGTERM);
}

void supervisor_stop(struct supervisor *supervisor, enum ending ending, enum reason reason,
                     const char *format, ...)
{
    struct error finding;
    error_set_variadic(&finding, reason, format);
    findings_add_error(&supervisor->findings, &finding);
    supervisor_end_job(supervisor, ending);
}

void supervisor_check_signals(struct supervisor *supervisor)
{
    struct error verdict;
    if (!supervisor->signals.events)
        return;
    const int signal = caller_signal(supervisor->caller, &verdict);
    if (!signal)
        return;
    if (signal == SIGKILL)
        supervisor->signals.events = 0;
    const struct hangup *hangup = &supervisor->hangup;
    if (signal != SIGINT && signal != SIGQUIT && hangup->excuse && hangup->excuse(hangup->owner))
        return;
    findings_add_error(&supervisor->findings, &verdict);
    interrupt(supervisor, signal);
}

static void on_signal(void *owner, short events)
{
    (void)events;
    supervisor_check_signals(owner);
}

static void on_job_control(void *owner, short events)
{
    (void)events;
    struct supervisor *supervisor = owner;
    unsigned char signal;
    const ssize_t got = read(supervisor->job_control.fd, &signal, 1);
    if (got == 0)
        supervisor->job_control.events = 0;
    if (got > 0 && signal != SIGWINCH)
        supervisor->in_background = signal != SIGCONT;
    if (got > 0 && supervisor->job)
        supervisor->job->control(supervisor->job->owner, signal);
}

void supervisor_open(struct supervisor *supervisor, struct arena *arena,
                     const struct caller *caller, const struct limits *limits)
{
    const int control_fd = caller->job_control ? caller->job_control->fd : -1;
    *supervisor = (struct supervisor){
        .arena = arena,
        .caller = caller,
        .limits = *limits,
        .findings.arena = arena,
        .in_background = caller->job_control && !caller->job_control->foreground,
        .started = clock_seconds(),
        .signals = {caller->signal_fd, POLLIN, 0, on_signal, supervisor},
        .job_control = {control_fd, POLLIN, 0, on_job_control, supervisor},
    };
    loop_add(&supervisor->loop, &supervisor->signals);
    loop_add(&supervisor->loop, &supervisor->job_control);
}

void supervisor_release(struct supervisor *supervisor)
{
    spare_sandbox_release(&supervisor->spare);
    loop_release(&supervisor->loop);
}

void supervisor_notice(const struct supervisor *supervisor, const char *format, ...)
{
    struct error notice;
    error_set_variadic(&notice, REASON_NONE, format);
    if (supervisor->caller->notice)
        supervisor->caller->notice(notice.message);
}

void supervisor_turn(struct supervisor *supervisor)
{
    if (loop_turn(&supervisor->loop) < 0)
        supervisor_stop(supervisor, END_AT_ONCE, REASON_LAUNCHER_ERROR,
                        "cannot wait for the command: %m");
}

double supervisor_check_time(struct supervisor *supervisor)
{
    const double *limits = supervisor->limits.value;
    const double wall = supervisor->started + limits[LIMIT_WALL_SECONDS];
    const double idle = supervisor->last_activity + limits[LIMIT_IDLE_SECONDS];
    if (clock_seconds() < MIN(wall, idle))
        return MIN(wall, idle);
    if (wall <= idle)
        supervisor_stop(
            supervisor, END_GRACEFULLY, REASON_WALL_LIMIT,
            "the run reached its limit of %g s; raise limits.wall_seconds, or --timeout",
            limits[LIMIT_WALL_SECONDS]);
    else
        supervisor_stop(supervisor, END_GRACEFULLY, REASON_IDLE_LIMIT,
                        "there was no output for %g s; raise limits.idle_seconds",
                        limits[LIMIT_IDLE_SECONDS]);
    return MIN(wall, idle);
}

void supervisor_report(struct supervisor *supervisor, enum reason reason, const char *format, ...)
{
    struct error finding;
    error_set_variadic(&finding, reason, format);
    if (findings_verdict(&supervisor->findings)->reason)
        supervisor_notice(supervisor, "%s", finding.message);
    findings_add_error(&supervisor->findings, &finding);
}
