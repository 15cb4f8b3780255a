/*
 * execs MODE [ARGUMENT...]: starts programs in the ways that could escape an observer, or runs a
 * command as on a kernel or host that gives it less. A program that it starts exits with 7.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    RIVALS = 6,
    STARTED = 7
};

static char word[32];
static char *started[] = {"execs", "started", word, NULL};
static const char self[] = "/proc/self/exe";
static pthread_barrier_t together;

static void *start(void *unused)
{
    execv(self, started);
    return unused;
}

static void *start_together(void *unused)
{
    pthread_barrier_wait(&together);
    return start(unused);
}

static void *alter(void *unused)
{
    for (;;)
        *(volatile char *)word ^= 'a' ^ 'b';
    return unused;
}

static void start_from_memory(void)
{
    const int copy = memfd_create("copy", MFD_CLOEXEC);
    sendfile(copy, open(self, O_RDONLY), NULL, 1 << 30);
    execveat(copy, "", started, environ, AT_EMPTY_PATH);
}

static void start_by(const char *way)
{
    pthread_t thread;
    snprintf(word, sizeof word, "%s", way);
    if (!strcmp(way, "thread") && !pthread_create(&thread, NULL, start, NULL))
        pthread_join(thread, NULL);
    if (!strcmp(way, "rivals") && !pthread_barrier_init(&together, NULL, RIVALS)) {
        for (int i = 1; i < RIVALS; i++)
            pthread_create(&thread, NULL, start_together, NULL);
        start_together(NULL);
    }
    if (!strcmp(way, "memory"))
        start_from_memory();
    if (!strcmp(way, "orphan")) {
        if (fork())
            _exit(STARTED);
        while (getppid() != 1)
            usleep(1000);
    }
    if (!strcmp(way, "undumpable"))
        prctl(PR_SET_DUMPABLE, 0);
    if (!strcmp(way, "altered") && !pthread_create(&thread, NULL, alter, NULL))
        while (*(volatile char *)word == 'a')
            continue;
    if (!strcmp(way, "retried"))
        for (int i = 0; i < 20; i++)
            execv("/nonexistent", started);
    start(NULL);
}

static int add_filter(int call, unsigned request, unsigned action, unsigned flags)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, call, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
        BPF_JUMP(BPF_JMP | BPF_JEQ, request, 0, 1),
        BPF_STMT(BPF_RET, action),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags,
                        &(struct sock_fprog){sizeof filter / sizeof *filter, filter});
}

/* Its descriptor stays open in the command, as a container's runtime would keep it. */
static int take_listener(void)
{
    return fcntl(add_filter(SYS_acct, 0, SECCOMP_RET_USER_NOTIF, SECCOMP_FILTER_FLAG_NEW_LISTENER),
                 F_SETFD, 0);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    if (!strcmp(argv[1], "started")) {
        puts(argv[2]);
        return STARTED;
    }
    /* chain N: N more execs in this one process. */
    if (!strcmp(argv[1], "chain")) {
        snprintf(word, sizeof word, "%ld", strtol(argv[2], NULL, 10) - 1);
        argv[2] = word;
        return word[0] == '-' ? 0 : execv(self, argv);
    }
    /* each ROUNDS WAY...: every way in turn, each in a process of its own. */
    if (!strcmp(argv[1], "each")) {
        for (long rounds = strtol(argv[2], NULL, 10); rounds > 0; rounds--) {
            for (int i = 3, status; i < argc; i++) {
                if (!fork()) {
                    start_by(argv[i]);
                    _exit(1);
                }
                if (wait(&status) < 0 || WEXITSTATUS(status) != STARTED)
                    return 1;
            }
        }
        return 0;
    }
    if (!strcmp(argv[1], "under-listener") && take_listener() == 0)
        execvp(argv[2], argv + 2);
    /* PIDFD_GET_INFO fails as it does before Linux 6.13. */
    if (!strcmp(argv[1], "old-kernel") &&
        add_filter(SYS_ioctl, _IOWR(0xff, 11, char[64]), SECCOMP_RET_ERRNO | ENOTTY, 0) == 0)
        execvp(argv[2], argv + 2);
    return 2;
}
