#include "cli/caller.h"

#include "base/system.h"
#include "base/text.h"
#include "cli/cli.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static const int cancelling[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

static bool in_foreground(void)
{
    const pid_t group = tcgetpgrp(STDIN_FILENO);
    return group < 0 || group == getpgrp();
}

/* A failure is ignored: a full pipe already holds signals for the supervisor to act on. */
static void tell(int fd, int signal)
{
    const unsigned char byte = (unsigned char)signal;
    if (write(fd, &byte, 1) < 0)
        return;
}

static void pass_on(int signal, int signal_fd, int control_fd)
{
    if (signal == SIGTSTP || signal == SIGWINCH)
        tell(control_fd, signal);
    /* Where no shell could continue it, the kernel does not stop this process. */
    if (signal == SIGTSTP)
        stop_self();
    if (signal == SIGTSTP || signal == SIGCONT)
        tell(control_fd, in_foreground() ? SIGCONT : SIGTTIN);
    for (size_t i = 0; i < COUNT(cancelling); i++)
        if (signal == cancelling[i])
            tell(signal_fd, signal);
}

_Noreturn static void wait_for(pid_t supervisor, const sigset_t *signals, int signal_fd,
                               int control_fd)
{
    for (;;) {
        int status;
        const int signal = sigwaitinfo(signals, NULL);
        pass_on(signal, signal_fd, control_fd);
        if (signal != SIGCHLD)
            continue;
        const pid_t ended = waitpid(supervisor, &status, WNOHANG);
        if (ended > 0 && WIFEXITED(status))
            _exit(WEXITSTATUS(status));
        if (ended != 0) {
            print_message("launcher_error: the supervising process was killed, so the command may "
                          "have run, and there may be no receipt");
            _exit(EXIT_REJECTED);
        }
    }
}

static int take_signals(sigset_t *signals)
{
    static const int others[] = {SIGCHLD, SIGWINCH, SIGTSTP, SIGCONT};
    struct sigaction hangup;
    sigemptyset(signals);
    for (size_t i = 0; i < COUNT(cancelling); i++)
        sigaddset(signals, cancelling[i]);
    for (size_t i = 0; i < COUNT(others); i++)
        sigaddset(signals, others[i]);
    /* nohup ignores SIGHUP. SIGINT is heard even if ignored, as in every background job. */
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN)
        sigdelset(signals, SIGHUP);
    if (signal(SIGCHLD, SIG_DFL) == SIG_ERR || signal(SIGPIPE, SIG_IGN) == SIG_ERR ||
        signal(SIGXFSZ, SIG_IGN) == SIG_ERR)
        return -1;
    return sigprocmask(SIG_BLOCK, signals, NULL);
}

int caller_detach(struct caller *caller, bool quiet, struct error *error)
{
    static struct job_control job_control;
    *caller = (struct caller){.signal_fd = -1};
    sigset_t signals;
    int signal_pipe[2];
    int control_pipe[2];
    if (take_signals(&signals) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0 ||
        pipe2(signal_pipe, O_CLOEXEC | O_NONBLOCK) < 0 ||
        pipe2(control_pipe, O_CLOEXEC | O_NONBLOCK) < 0)
        return fail_system(error, "cannot prepare to supervise");
    job_control = (struct job_control){control_pipe[0], getpgrp(), in_foreground()};

    const pid_t supervisor = fork();
    if (supervisor > 0)
        wait_for(supervisor, &signals, signal_pipe[1], control_pipe[1]);
    if (supervisor < 0 || close(signal_pipe[1]) < 0 || close(control_pipe[1]) < 0 || setsid() < 0)
        return fail_system(error, "cannot start the supervising process");
    const bool draws = !quiet && isatty(STDERR_FILENO) && !text_equal(getenv("TERM"), "dumb");
    *caller = (struct caller){.signal_fd = signal_pipe[0],
                              .job_control = &job_control,
                              .notice = quiet ? NULL : print_notice,
                              .progress = draws ? print_progress : NULL};
    return 0;
}
