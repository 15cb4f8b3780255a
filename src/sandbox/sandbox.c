#include "sandbox/diagnosis.h"
#include "sandbox/init.h"

#include <sched.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static const struct {
    const char *name;
    unsigned long flag;
} namespaces[] = {
    {"user", CLONE_NEWUSER},     {"mount", CLONE_NEWNS}, {"pid", CLONE_NEWPID},
    {"net", CLONE_NEWNET},       {"ipc", CLONE_NEWIPC},  {"uts", CLONE_NEWUTS},
    {"cgroup", CLONE_NEWCGROUP},
};

static pid_t fork_into_namespaces(void)
{
    unsigned long flags = SIGCHLD;
    for (size_t i = 0; i < COUNT(namespaces); i++)
        flags |= namespaces[i].flag;
    /* The slowest to make. The first process does that beside its other work. */
    flags &= ~(unsigned long)CLONE_NEWNET;
    return (pid_t)syscall(SYS_clone, flags, NULL, NULL, NULL, NULL);
}

int sandbox_start(const struct sandbox_spec *spec, struct sandbox *sandbox, struct error *error)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return fail_system(error, "cannot make a socket for the sandbox");
    scoped(fd) int ours = pair[0];
    scoped(fd) int theirs = pair[1];
    struct init init = {.spec = spec, .channel = theirs, .uid = geteuid(), .gid = getegid()};
    const pid_t pid = spec->kind == KIND_MANAGED ? fork_into_namespaces() : fork();
    if (pid == 0)
        init_main(&init);
    if (pid < 0)
        return spec->kind == KIND_MANAGED ? diagnose(STAGE_NAMESPACES, "create namespaces", error)
                                          : fail_system(error, "cannot start a process");
    *sandbox = (struct sandbox){pid, fd_take(&ours)};
    return 0;
}

void sandbox_signal(const struct sandbox *sandbox, int signal)
{
    /* If the order cannot be sent, the end of the channel is an order to kill. */
    if (send(sandbox->channel, &signal, sizeof signal, MSG_NOSIGNAL | MSG_DONTWAIT) < 0 &&
        signal == SIGKILL)
        shutdown(sandbox->channel, SHUT_WR);
}

void sandbox_release(struct sandbox *sandbox)
{
    fd_release(&sandbox->channel);
    if (sandbox->pid <= 0)
        return;
    kill(sandbox->pid, SIGKILL);
    while (waitpid(sandbox->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    sandbox->pid = 0;
}

void sandbox_leave(struct sandbox *sandbox)
{
    sandbox->pid = 0;
    sandbox_release(sandbox);
}

struct strings sandbox_namespaces(struct arena *arena, enum boundary_kind kind)
{
    struct strings names = {0};
    for (size_t i = 0; kind == KIND_MANAGED && i < COUNT(namespaces); i++)
        list_add(arena, &names, namespaces[i].name);
    return names;
}

struct strings sandbox_gaps(struct arena *arena, enum boundary_kind kind, int landlock_abi)
{
    static const struct {
        const char *name;
        int closed_from_abi;
        bool closed_by_namespaces;
    } gaps[] = {
        {"truncation", LANDLOCK_ABI_TRUNCATE, true},
        {"device_ioctl", LANDLOCK_ABI_DEVICE_IOCTL, false},
        {"host_signals", LANDLOCK_ABI_SCOPES, true},
        {"abstract_sockets", LANDLOCK_ABI_SCOPES, true},
        {"host_sockets", LANDLOCK_ABI_RESOLVE_UNIX, false},
        {"file_metadata", INT32_MAX, true},
    };
    struct strings names = {0};
    for (size_t i = 0; kind != KIND_BYPASS && i < COUNT(gaps); i++)
        if (landlock_abi < gaps[i].closed_from_abi &&
            (kind != KIND_MANAGED || !gaps[i].closed_by_namespaces))
            list_add(arena, &names, gaps[i].name);
    return names;
}
