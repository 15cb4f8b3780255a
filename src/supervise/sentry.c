#include "supervise/sentry.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "supervise/gauge.h"
#include "supervise/job.h"

#include <signal.h>
#include <string.h>

/* A file that is being saved in place is empty or cut for a moment. */
static const double saving_seconds = 0.25;

/* An inode number alone is soon used again. */
struct identity {
    uint64_t inode; /* 0 for a path that is absent */
    int64_t born_seconds;
    uint64_t born_nanoseconds;
};

struct sentry {
    struct run *run;
    const struct plan *plan;
    struct watch signals;
    struct watch job_control;
    struct watch timer;
    struct stat *files; /* each of the plan's authority files, when it last held */
    double unreadable_since;
    struct identity *identities; /* each of its watched paths, or NULL */
};

/* Gives the signal, SIGKILL once the launcher is gone, or 0. */
static int receive_signal(const struct caller *caller, struct error *error)
{
    unsigned char signal;
    const ssize_t got = caller->signal_fd < 0 ? -1 : read(caller->signal_fd, &signal, 1);
    if (got < 0)
        return 0;
    if (got == 0) {
        signal = SIGKILL;
        error_set(error, REASON_LAUNCHER_KILLED, "the process that the caller started was killed");
    } else {
        error_set(error, REASON_CANCELLED, "cancelled by SIG%s", sigabbrev_np(signal));
    }
    error->exit_code = EXIT_SIGNAL_BASE + signal;
    return signal;
}

int caller_check(const struct caller *caller, struct error *error)
{
    return receive_signal(caller, error) ? -1 : 0;
}

static void on_signal(void *owner, short events)
{
    (void)events;
    struct sentry *sentry = owner;
    struct error verdict;
    const int signal = receive_signal(sentry->run->options->caller, &verdict);
    if (!signal)
        return;
    if (signal == SIGKILL)
        sentry->signals.events = 0;
    run_judge_error(sentry->run, &verdict);
    job_interrupt(sentry->run->job, signal);
}

static void on_job_control(void *owner, short events)
{
    (void)events;
    struct sentry *sentry = owner;
    unsigned char signal;
    const ssize_t got = read(sentry->job_control.fd, &signal, 1);
    if (got == 0)
        sentry->job_control.events = 0;
    if (got > 0)
        job_control_signal(sentry->run->job, signal);
}

static void check_authority(struct sentry *sentry, bool last_chance)
{
    const struct plan *plan = sentry->plan;
    struct stat now[2] = {0};
    bool changed = false;
    for (size_t i = 0; i < plan->authority_files.count; i++)
        changed = stat(plan->authority_files.items[i].path, &now[i]) < 0 ||
                  !stat_unchanged(&sentry->files[i], &now[i]) || changed;
    if (!changed || sentry->run->receipt->verdict.reason == REASON_BOUNDARY_REVOKED)
        return;

    struct error error;
    if (plan_recheck(plan, &error) == 0) {
        memcpy(sentry->files, now, plan->authority_files.count * sizeof *now);
        sentry->unreadable_since = 0;
        return;
    }
    if (sentry->unreadable_since == 0)
        sentry->unreadable_since = clock_seconds();
    if (error.reason == REASON_INVALID_CONTRACT && !last_chance &&
        clock_seconds() < sentry->unreadable_since + saving_seconds)
        return;
    run_judge(sentry->run, REASON_BOUNDARY_REVOKED, "the run's authority was taken back: %s",
              error.message);
    run_end(sentry->run, END_AT_ONCE);
}

static struct identity identity_of(const char *path)
{
    struct statx status = {0};
    if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_INO | STATX_BTIME, &status) < 0)
        return (struct identity){0};
    return (struct identity){status.stx_ino, status.stx_btime.tv_sec, status.stx_btime.tv_nsec};
}

static void lose_protection(const struct sentry *sentry, const char *path, const char *how)
{
    run_judge(sentry->run, REASON_PROTECTION_LOST,
              "the host %s %s during the run, so the sandbox no longer covers it", how, path);
    run_end(sentry->run, END_AT_ONCE);
}

static void check_paths(const struct sentry *sentry)
{
    const struct plan *plan = sentry->plan;
    for (size_t i = 0; i < plan->watched.count; i++) {
        const char *path = plan->watched.items[i];
        const struct identity now = identity_of(path);
        if (memcmp(&now, &sentry->identities[i], sizeof now) != 0 &&
            (now.inode || !paths_contain(&plan->prepared, path) || job_is_main(sentry->run->job)))
            lose_protection(sentry, path, now.inode ? "replaced" : "removed");
    }
    list_each (path, &plan->unmasked)
        if (identity_of(*path).inode)
            lose_protection(sentry, *path, "created");
}

static void check(struct sentry *sentry, bool last_chance)
{
    check_authority(sentry, last_chance);
    if (sentry->identities && job_is_limited(sentry->run->job))
        check_paths(sentry);
}

static void on_timer(void *owner, short events)
{
    (void)events;
    struct sentry *sentry = owner;
    const double began = clock_seconds();
    check(sentry, false);
    sentry->timer.deadline = next_sample(began);
}

void sentry_open(struct run *run)
{
    const struct plan *plan = run->plan;
    const struct caller *caller = run->options->caller;
    struct sentry *sentry = run->sentry = arena_new(run->arena, struct sentry);
    *sentry = (struct sentry){
        .run = run,
        .plan = plan,
        .signals = {caller->signal_fd, POLLIN, 0, on_signal, sentry},
        .job_control = {caller->job_control ? caller->job_control->fd : -1, POLLIN, 0,
                        on_job_control, sentry},
        .timer = {-1, 0, next_sample(clock_seconds()), on_timer, sentry},
        .files = arena_alloc(run->arena, plan->authority_files.count * sizeof(struct stat)),
    };
    for (size_t i = 0; i < plan->authority_files.count; i++)
        sentry->files[i] = plan->authority_files.items[i].status;
    loop_add(&run->loop, &sentry->signals);
    loop_add(&run->loop, &sentry->job_control);
    if (plan->authority_files.count || plan->watched.count || plan->unmasked.count)
        loop_add(&run->loop, &sentry->timer);
}

void sentry_note_paths(struct run *run)
{
    const struct strings *watched = &run->plan->watched;
    run->sentry->identities = arena_alloc(run->arena, watched->count * sizeof(struct identity));
    for (size_t i = 0; i < watched->count; i++)
        run->sentry->identities[i] = identity_of(watched->items[i]);
}

void sentry_check(struct run *run)
{
    if (run->sentry->signals.events)
        on_signal(run->sentry, 0);
    check(run->sentry, true);
}
