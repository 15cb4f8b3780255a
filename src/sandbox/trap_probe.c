#include "base/message.h"
#include "sandbox/pidfd_exit.h"
#include "sandbox/trap_filter.h"
#include "sandbox/traps.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static _Noreturn void try_listener(int parent_fd)
{
    static struct sock_filter allow = BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW);
    int result = 0;
    if (prctl(PR_SET_DUMPABLE, 1) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
        filter_load(&(struct sock_fprog){1, &allow}, LISTENER_FLAGS) < 0)
        result = errno;
    if (packet_send(parent_fd, 0, carry_int, &result) == 0)
        packet_receive(parent_fd, 0, sizeof result, carry_int, &result);
    _exit(EXIT_SUCCESS);
}

int traps_probe(struct trap_support *support, struct error *error)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return fail_system(error, "cannot make a socket");
    scoped(fd) int ours = pair[0];
    const pid_t pid = fork();
    if (pid == 0) {
        close(ours);
        try_listener(pair[1]);
    }
    fd_release(&pair[1]);
    if (pid < 0)
        return fail_system(error, "cannot start a process");

    if (packet_receive(ours, 0, sizeof(int), carry_int, &support->listener_errno) <= 0)
        support->listener_errno = EIO;
    scoped(fd) int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    support->ptrace_errno = ptrace(PTRACE_SEIZE, pid, NULL, NULL) < 0 ? errno : 0;
    kill(pid, SIGKILL);
    int status;
    while (waitpid(pid, &status, 0) == pid && WIFSTOPPED(status))
        continue;
    support->pidfd_exits = pidfd_exit_status(pidfd, &status);
    return 0;
}
