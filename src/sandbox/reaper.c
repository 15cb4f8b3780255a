#include "sandbox/reaper.h"

#include "sandbox/init.h"
#include "sandbox/processes.h"

#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum {
    GROUP_POLL_MILLISECONDS = 20
};

struct tree {
    int channel;
    const struct reaper_hooks *hooks;
    pid_t command;
    bool ended;
    int status;
    bool interrupted; /* the command has been sent a signal that asks it to end */
    bool doomed;
};

/* Without a pid namespace, a Landlock scope gives kill(-1) the same reach. */
static bool enter_signal_scope(void)
{
    const pid_t outsider = getppid();
    return landlock_scope_signals() == 0 && kill(outsider, 0) < 0 && errno == EPERM &&
           getppid() == outsider && outsider != 1;
}

int reaper_open(const struct init *init, struct reaper *reaper, struct error *error)
{
    const struct kind *kind = init->spec->kind;
    *reaper = (struct reaper){.channel = init->channel};
    sigset_t all;
    sigset_t children;
    sigfillset(&all);
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    if (sigprocmask(SIG_SETMASK, &all, NULL) < 0 ||
        (reaper->child_signals = signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK)) < 0 ||
        (!kind->has_pids && prctl(PR_SET_CHILD_SUBREAPER, 1) < 0))
        return fail_system(error, "cannot watch the command's processes");
    reaper->socket_requests = init->socket_requests;
    reaper->may_broadcast = kind->has_pids ? getpid() == 1 : kind->confines && enter_signal_scope();
    return 0;
}

static void note_exit(struct tree *tree, pid_t pid, int status)
{
    if ((tree->hooks->waited && tree->hooks->waited(pid, status)) || pid != tree->command ||
        tree->ended)
        return;
    if (WIFSTOPPED(status)) {
        channel_send(tree->channel, &(struct sandbox_report){.kind = SANDBOX_STOPPED});
        return;
    }
    tree->ended = true;
    tree->status = status;
}

static void reap(struct tree *tree, int child_signals)
{
    struct signalfd_siginfo ignored;
    while (read(child_signals, &ignored, sizeof ignored) > 0)
        continue;
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL)) > 0)
        note_exit(tree, pid, status);
    if (pid < 0 && errno != ECHILD)
        tree->doomed = true;
}

static void obey(struct tree *tree)
{
    int signal;
    if (packet_receive(tree->channel, 0, sizeof signal, carry_int, &signal) <= 0 ||
        signal == SIGKILL) {
        tree->doomed = true;
        return;
    }
    kill(-tree->command, signal);
    if (!tree->ended && getpgid(tree->command) != tree->command)
        kill(tree->command, signal);
    if (signal != SIGTSTP && signal != SIGCONT && signal != SIGWINCH)
        tree->interrupted = true;
}

/* After a signal, the whole group is awaited: a shell dies at once, while its child cleans up. */
static bool is_over(const struct tree *tree)
{
    return tree->doomed || (tree->ended && !(tree->interrupted && WIFSIGNALED(tree->status) &&
                                             kill(-tree->command, 0) == 0));
}

static void end_tree(struct tree *tree, const struct reaper *reaper)
{
    for (int flags = WNOHANG;;) {
        int status;
        const pid_t pid = waitpid(-1, &status, flags | __WALL);
        if (pid < 0 && errno == ECHILD)
            return;
        if (pid > 0) {
            note_exit(tree, pid, status);
            flags = WNOHANG;
            continue;
        }
        scoped(arena) struct arena arena = {0};
        if (reaper->may_broadcast)
            kill(-1, SIGKILL);
        else if (!processes_kill_children(&arena, (const pid_t[2]){0}).count)
            return;
        flags = 0;
    }
}

/* Answers one request for a socket of the sandbox's network. False once tallybox-net has gone. */
static bool make_socket(int requests)
{
    int family;
    if (packet_receive(requests, 0, sizeof family, carry_int, &family) <= 0)
        return false;
    scoped(fd) int fd = socket(family == AF_INET6 ? AF_INET6 : AF_INET,
                               SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return packet_send(requests, MSG_DONTWAIT, carry_fd, &fd) == 0 ||
           packet_send(requests, MSG_DONTWAIT, carry_fd, &(int){-1}) == 0;
}

void reaper_run(const struct reaper *reaper, const struct reaper_hooks *hooks)
{
    struct tree tree = {
        .channel = reaper->channel, .hooks = hooks, .command = reaper->command, .status = SIGKILL};
    int socket_requests = reaper->socket_requests;
    int listener = hooks->fds[0];
    for (int timeout = -1; !is_over(&tree);) {
        struct pollfd watched[] = {{.fd = reaper->child_signals, .events = POLLIN},
                                   {.fd = reaper->channel, .events = POLLIN},
                                   {.fd = listener, .events = POLLIN},
                                   {.fd = hooks->fds[1], .events = POLLIN},
                                   {.fd = socket_requests, .events = POLLIN}};
        if (poll(watched, COUNT(watched), tree.ended ? GROUP_POLL_MILLISECONDS : timeout) < 0 &&
            errno != EINTR)
            break;
        if (watched[1].revents)
            obey(&tree);
        if (watched[0].revents)
            reap(&tree, reaper->child_signals);
        if (watched[4].revents && !make_socket(socket_requests))
            fd_release(&socket_requests);
        /* A seccomp listener hangs up once its last process begins to exit, which can take long. */
        if (watched[2].revents & POLLHUP)
            listener = -1;
        timeout = hooks->turn(watched + 2);
    }
    end_tree(&tree, reaper);
    if (hooks->finish)
        hooks->finish();

    struct sandbox_report report = {.kind = SANDBOX_ENDED, .value = tree.status};
    getrusage(RUSAGE_CHILDREN, &report.usage);
    channel_send(reaper->channel, &report);
    _exit(EXIT_SUCCESS);
}
