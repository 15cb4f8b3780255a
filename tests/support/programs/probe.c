/*
 * probe NAME: makes one system call, and prints "ok" or the name of its error.
 * probe without CALL ERRNO COMMAND...: runs a command under a filter that fails one call.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    X32_BIT = 0x40000000
};

/* Without the filter, each of these succeeds or fails in another way. */
static const struct {
    const char *name;
    long number;
    long arguments[3];
} calls[] = {
    {"clone", SYS_clone, {CLONE_NEWUSER | CLONE_FS}},
    {"clone3", SYS_clone3, {0}},
    {"unshare", SYS_unshare, {CLONE_NEWUSER | 1}},
    {"setns", SYS_setns, {-1}},
    {"mount", SYS_mount, {1, 1, 1}},
    {"open_tree", SYS_open_tree, {-1}},
    {"io_uring", SYS_io_uring_setup, {0}},
    {"bpf", SYS_bpf, {-1}},
    {"keyctl", SYS_keyctl, {-1}},
    {"userfaultfd", SYS_userfaultfd, {-1}},
    {"ptrace", SYS_ptrace, {-1, -1}},
    {"pidfd_getfd", SYS_pidfd_getfd, {-1}},
    {"process_vm_readv", SYS_process_vm_readv, {0}},
    {"vsock", SYS_socket, {AF_VSOCK, -1}},
    {"packet", SYS_socket, {AF_PACKET, -1}},
    {"unix", SYS_socket, {AF_UNIX, SOCK_STREAM}},
    {"tiocsti", SYS_ioctl, {-1, TIOCSTI}},
    {"tiocsti_high", SYS_ioctl, {-1, TIOCSTI | (1L << 32)}},
    {"tioclinux", SYS_ioctl, {-1, TIOCLINUX}},
    {"landlock", SYS_landlock_create_ruleset, {0, 0, 1}},
    {"seccomp", SYS_seccomp, {-1}},
};

static int report(long result)
{
    puts(result < 0 ? strerrorname_np(errno) : "ok");
    return 0;
}

static long number_of(const char *name)
{
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        if (strcmp(calls[i].name, name) == 0)
            return calls[i].number;
    exit(2);
}

/* Only a clone that asks for a user namespace is failed, as under Docker's profile. */
static int run_without(const char *name, const char *cause, char **command)
{
    const long number = number_of(name);
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, (unsigned)number, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[0])),
        BPF_JUMP(BPF_JMP | BPF_JSET, CLONE_NEWUSER, 0, number == SYS_clone),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | (strcmp(cause, "EPERM") ? ENOSYS : EPERM)),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0)
        execvp(command[0], command);
    perror("probe");
    return 2;
}

static long foreign_call(void)
{
#ifdef __x86_64__
    long result = 20; /* getpid, as i386 numbers it */
    __asm__ volatile("int $0x80" : "+a"(result) : : "r8", "r9", "r10", "r11", "memory");
    errno = (int)-result;
    return result;
#else
    return syscall(SYS_getpid | X32_BIT);
#endif
}

int main(int argc, char **argv)
{
    if (argc > 4 && strcmp(argv[1], "without") == 0)
        return run_without(argv[2], argv[3], argv + 4);
    if (argc == 2 && strcmp(argv[1], "foreign") == 0)
        return report(foreign_call());
    for (size_t i = 0; argc == 2 && i < sizeof calls / sizeof *calls; i++)
        if (strcmp(calls[i].name, argv[1]) == 0)
            return report(syscall(calls[i].number, calls[i].arguments[0], calls[i].arguments[1],
                                  calls[i].arguments[2], 0L, 0L, 0L));
    return 2;
}
