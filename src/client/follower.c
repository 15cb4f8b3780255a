#include "client/follower.h"

#include "base/system.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

enum {
    REDRAW_MILLISECONDS = 100,
    READ_BYTES = 65536,
    /* Past this, a run's events and stderr wait in its launcher for the screen's reader. */
    BACKLOG_BYTES = 1024 * 1024,
};

void follower_signal(const struct follower *follower, int signal)
{
    for (size_t i = 0; i < follower->started; i++)
        if (follower->launchers[i].pid)
            kill(follower->launchers[i].pid, signal);
}

static int take_signals(struct follower *follower)
{
    static const int signals[] = {SIGCHLD, SIGINT,  SIGTERM,  SIGHUP,
                                  SIGQUIT, SIGTSTP, SIGWINCH, SIGPIPE};
    sigset_t heard;
    sigemptyset(&heard);
    for (size_t i = 0; i < COUNT(signals); i++)
        sigaddset(&heard, signals[i]);
    sigprocmask(SIG_BLOCK, &heard, &follower->mask_before);
    return follower->signal_fd = signalfd(-1, &heard, SFD_CLOEXEC | SFD_NONBLOCK);
}

int follower_start(struct follower *follower, struct launcher_call call, struct error *error)
{
    scoped(memory) char *workspace = realpath(follower->contract->workspace ?: ".", NULL);
    follower->screen = screen_open();
    /* The block would be drawn over what the launcher writes to the terminal itself. */
    if (!call.pipes_stderr || (!call.captures_stdout && isatty(STDOUT_FILENO)))
        follower->screen.has_block = false;
    follower->masks = masks_of(follower->arena, follower->contract, NULL);
    follower->began = clock_seconds();
    call.mask = &follower->mask_before;
    if (take_signals(follower) < 0)
        return fail_system(error, "cannot wait for signals");
    for (size_t i = 0; i < follower->count; i++) {
        follower->runs[i] = (struct progress){&follower->screen,
                                              arena_text(follower->arena, workspace),
                                              .try = follower->count > 1 ? (unsigned)i + 1 : 0,
                                              .has_agent = follower->contract->agent,
                                              .is_hidden = !call.pipes_stderr,
                                              .masking.masks = &follower->masks};
        follower->started++;
        if (launcher_start(&follower->launchers[i], follower->places, &call) < 0) {
            error_set_errno(error, REASON_LAUNCHER_ERROR, "cannot start a run");
            follower_signal(follower, SIGTERM);
            return -1;
        }
    }
    return 0;
}

static void hear_signals(struct follower *follower)
{
    struct signalfd_siginfo info;
    while (read(follower->signal_fd, &info, sizeof info) == sizeof info) {
        const int signal = (int)info.ssi_signo;
        if (signal == SIGTSTP) {
            screen_settle(&follower->screen);
            stop_self();
        }
        if (signal == SIGTSTP || signal == SIGCHLD || signal == SIGWINCH || signal == SIGPIPE)
            continue;
        if (signal != SIGHUP)
            follower->signal = signal;
        /* The terminal signals the runs too. */
        if (info.ssi_code != SI_KERNEL)
            follower_signal(follower, signal);
    }
}

/* False if the pipe has nothing now. */
static bool read_pipe(int *fd, struct progress *progress,
                      void (*add)(struct progress *progress, const char *bytes, size_t size))
{
    char bytes[READ_BYTES];
    const ssize_t got = *fd < 0 ? -1 : read(*fd, bytes, sizeof bytes);
    if (got == 0)
        fd_release(fd);
    if (got > 0)
        add(progress, bytes, (size_t)got);
    return got > 0;
}

static bool read_pipes(struct follower *follower, size_t index)
{
    struct launcher *launcher = &follower->launchers[index];
    struct progress *progress = &follower->runs[index];
    const bool had_events = read_pipe(&launcher->status_pipe, progress, progress_add_events);
    return read_pipe(&launcher->stderr_pipe, progress, progress_add_stderr) || had_events;
}

static void follow_briefly(struct follower *follower)
{
    struct screen *screen = &follower->screen;
    struct pollfd watched[2 + 2 * TRIES_MAX] = {
        {follower->signal_fd, POLLIN, 0}, {screen->unsent.size ? STDERR_FILENO : -1, POLLOUT, 0}};
    const size_t reading = screen->kept.size > BACKLOG_BYTES ? 0 : follower->started;
    for (size_t i = 0; i < reading; i++) {
        watched[2 + 2 * i] = (struct pollfd){follower->launchers[i].status_pipe, POLLIN, 0};
        watched[3 + 2 * i] = (struct pollfd){follower->launchers[i].stderr_pipe, POLLIN, 0};
    }
    poll(watched, 2 + 2 * reading,
         screen->has_block || screen->kept.size ? REDRAW_MILLISECONDS : -1);
    hear_signals(follower);
    for (size_t i = 0; i < reading; i++)
        read_pipes(follower, i);
    const double now = clock_seconds();
    if (screen->kept.size || screen->unsent.size ||
        now - follower->drawn_at >= REDRAW_MILLISECONDS / 1000.0) {
        progress_draw(follower->runs, follower->started, follower->contract, now - follower->began);
        follower->drawn_at = now;
    }
}

bool follower_wait(struct follower *follower, size_t *index, int *code)
{
    for (bool running = true; running;) {
        running = false;
        for (size_t i = 0; i < follower->started; i++) {
            struct launcher *launcher = &follower->launchers[i];
            int status;
            running = running || launcher->pid;
            if (!launcher->pid || waitpid(launcher->pid, &status, WNOHANG) <= 0)
                continue;
            launcher->pid = 0;
            while (read_pipes(follower, i))
                continue;
            progress_add_stderr(&follower->runs[i], NULL, 0);
            *index = i;
            *code = WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL_BASE + WTERMSIG(status);
            return true;
        }
        if (running)
            follow_briefly(follower);
    }
    screen_settle(&follower->screen);
    return false;
}

void follower_unblock(struct follower *follower)
{
    if (!follower->started || follower->signal_fd < 0)
        return;
    hear_signals(follower);
    fd_release(&follower->signal_fd);
    /* A reader that has gone must not cost the rest of the output, or the exit code. */
    sigaddset(&follower->mask_before, SIGPIPE);
    sigprocmask(SIG_SETMASK, &follower->mask_before, NULL);
}

void follower_release(struct follower *follower)
{
    follower_unblock(follower);
    for (size_t i = 0; i < follower->started; i++) {
        launcher_release(&follower->launchers[i]);
        progress_release(&follower->runs[i]);
    }
    screen_release(&follower->screen);
}
