/*
 * fail_call PROCESS NUMBER COMMAND...: fails one system call with EIO, and exits as the command
 * did. Processes and threads count from 0 in order of appearance, and each one's calls from 1.
 * Unlike strace, this can reach a late process's first calls without failing those of the processes
 * before it. At the end it prints "calls: N N ...", each process's count until its exec, on stderr.
 * With FAIL_CALL_HANG set, the call never returns, and the file that it names is created.
 * With FAIL_CALL_STORING set, only the calls that store a file count, and its value is the fault:
 * "kill", ENOSPC "once", or "full" for ENOSPC from that call on.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PROCESSES_MAX = 6,
    LISTENER_FD = 99,
};

struct counter {
    long calls;
    unsigned pid;
    bool done;
    bool forked;
};

/* The kernel never fails these, and a sanitizer cannot go on without its memory or stack. */
static bool can_fail(int call)
{
    static const int safe[] = {SYS_exit,    SYS_exit_group, SYS_rt_sigreturn, SYS_getpid,
                               SYS_getppid, SYS_geteuid,    SYS_getegid,      SYS_umask,
                               SYS_brk,     SYS_futex};
    for (size_t i = 0; i < sizeof safe / sizeof *safe; i++)
        if (call == safe[i])
            return false;
    return !getenv("TALLYBOX_SANITIZED") ||
           (call != SYS_mmap && call != SYS_munmap && call != SYS_sigaltstack);
}

static bool stores(int call)
{
    return call == SYS_write || call == SYS_fsync || call == SYS_linkat || call == SYS_unlinkat ||
           call == SYS_renameat;
}

/* Until the exec it shares descriptors with its parent, which so gets the listener. */
static void start(char **command)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_dup3, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
        BPF_JUMP(BPF_JMP | BPF_JEQ, LISTENER_FD, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET, SECCOMP_RET_USER_NOTIF),
    };
    const struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    const long fd =
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &program);
    if (dup3((int)fd, LISTENER_FD, O_CLOEXEC) == LISTENER_FD)
        execv(command[0], command);
    _exit(2);
}

/* Its counter, or the first free one, or PROCESSES_MAX. */
static long place_of(const struct counter *counters, unsigned pid)
{
    long at = 0;
    while (at < PROCESSES_MAX && counters[at].pid && counters[at].pid != pid)
        at++;
    return at;
}

/* So a child keeps its number when a younger sibling is scheduled first. */
static void place_children(struct counter *counters, unsigned parent)
{
    char path[64];
    char word[16];
    snprintf(path, sizeof path, "/proc/%u/task/%u/children", parent, parent);
    FILE *children = fopen(path, "re");
    if (!children)
        return;
    while (fscanf(children, "%15s", word) == 1) {
        const unsigned pid = (unsigned)strtoul(word, NULL, 10);
        const long at = place_of(counters, pid);
        if (at < PROCESSES_MAX)
            counters[at].pid = pid;
    }
    fclose(children);
}

static void answer(struct counter *counters, long process, long number)
{
    struct seccomp_notif call = {0};
    if (ioctl(LISTENER_FD, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0)
        return;
    struct seccomp_notif_resp reply = {.id = call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    const long at = place_of(counters, call.pid);
    if (at < PROCESSES_MAX && !counters[at].done && can_fail(call.data.nr)) {
        counters[at].pid = call.pid;
        if (counters[at].forked)
            place_children(counters, call.pid);
        counters[at].forked = call.data.nr == SYS_clone;
        const char *storing = getenv("FAIL_CALL_STORING");
        const bool full = storing && strcmp(storing, "full") == 0;
        const bool chosen = (!storing || stores(call.data.nr)) && ++counters[at].calls >= number &&
                            at == process && (full || counters[at].calls == number);
        const char *hang = getenv("FAIL_CALL_HANG");
        if (chosen && hang) {
            close(creat(hang, 0600));
            return;
        }
        if (chosen && storing && strcmp(storing, "kill") == 0)
            kill((pid_t)call.pid, SIGKILL);
        if (chosen)
            reply = (struct seccomp_notif_resp){.id = call.id, .error = storing ? -ENOSPC : -EIO};
        counters[at].done = at > 0 && (call.data.nr == SYS_execve || call.data.nr == SYS_execveat);
    }
    ioctl(LISTENER_FD, SECCOMP_IOCTL_NOTIF_SEND, &reply);
}

int main(int argc, char **argv)
{
    struct counter counters[PROCESSES_MAX] = {0};
    const pid_t pid = argc < 4 ? -1 : (pid_t)syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0);
    if (pid == 0)
        start(argv + 3);
    int status = 0;
    while (pid > 0 && waitpid(pid, &status, WNOHANG) == 0) {
        struct pollfd listener = {.fd = LISTENER_FD, .events = POLLIN};
        if (poll(&listener, 1, 2) > 0 && (listener.revents & POLLIN))
            answer(counters, strtol(argv[1], NULL, 10), strtol(argv[2], NULL, 10));
    }
    fprintf(stderr, "\ncalls:");
    for (size_t i = 0; i < PROCESSES_MAX; i++)
        fprintf(stderr, " %ld", counters[i].calls);
    return pid < 0 ? 2 : WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
