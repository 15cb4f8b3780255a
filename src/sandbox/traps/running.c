#include "sandbox/traps/running.h"

#include "base/arena.h"
#include "sandbox/pidfd_exit.h"
#include "sandbox/traps/records.h"

#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum {
    /* Ids can be reused during the walk, which must end all the same. */
    ANCESTORS_MAX = 1000,
};

static struct {
    void *by_pid;
    int epoll;
    bool pidfd_exits;
    pid_t self;
} table;

static int compare(const void *left, const void *right)
{
    return ((const struct running *)left)->pid - ((const struct running *)right)->pid;
}

int running_open(bool pidfd_exits)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) < 0)
        return -1;
    files.rlim_cur = files.rlim_max;
    table.pidfd_exits = pidfd_exits;
    table.self = getpid();
    table.epoll = setrlimit(RLIMIT_NOFILE, &files) < 0 ? -1 : epoll_create1(EPOLL_CLOEXEC);
    return table.epoll;
}

struct running *running_find(pid_t pid)
{
    struct running *const *found = tfind(&(struct running){.pid = pid}, &table.by_pid, compare);
    return found ? *found : NULL;
}

/* The kernel escapes a newline in the name that a process chose, so no line can be forged. */
static void read_family(pid_t thread, pid_t *process, pid_t *parent)
{
    char text[512];
    (void)snprintf(text, sizeof text, "/proc/%d/status", thread);
    scoped(fd) int fd = open(text, O_RDONLY | O_CLOEXEC);
    const ssize_t size = fd < 0 ? -1 : read(fd, text, sizeof text - 1);
    text[size < 0 ? 0 : size] = '\0';
    const char *group_line = strstr(text, "\nTgid:");
    const char *parent_line = strstr(text, "\nPPid:");
    *process = group_line ? (pid_t)strtol(strchr(group_line, ':') + 1, NULL, 10) : 0;
    *parent = parent_line ? (pid_t)strtol(strchr(parent_line, ':') + 1, NULL, 10) : 0;
}

pid_t running_pid_of(pid_t thread)
{
    pid_t process;
    pid_t parent;
    read_family(thread, &process, &parent);
    return process;
}

uint64_t running_number_of(pid_t thread)
{
    for (int steps = 0; thread > 0 && thread != table.self && steps < ANCESTORS_MAX; steps++) {
        const struct running *found = running_find(thread);
        pid_t process;
        if (!found) {
            read_family(thread, &process, &thread);
            found = running_find(process);
        }
        if (found)
            return found->process;
    }
    return 0;
}

/* The exit status comes with the hang-up, when the process is reaped. */
static int watch(struct running *running)
{
    struct epoll_event event = {table.pidfd_exits ? 0 : EPOLLIN, {.ptr = running}};
    scoped(fd) int pidfd = (int)syscall(SYS_pidfd_open, running->pid, 0);
    if (pidfd < 0 || epoll_ctl(table.epoll, EPOLL_CTL_ADD, pidfd, &event) < 0)
        return -1;
    return fd_take(&pidfd);
}

void running_add(pid_t pid, uint64_t process, bool stays_traced)
{
    struct running *running = running_find(pid);
    if (running) {
        if (stays_traced)
            fd_release(&running->pidfd);
        return;
    }
    running = must_realloc(NULL, sizeof *running);
    *running = (struct running){pid, -1, process};
    if ((!stays_traced && (running->pidfd = watch(running)) < 0) ||
        !tsearch(running, &table.by_pid, compare))
        running_end(running, -1);
}

void running_end(struct running *running, int status)
{
    records_add((struct record){.kind = RECORD_EXIT, .process = running->process, .value = status});
    tdelete(running, &table.by_pid, compare);
    fd_release(&running->pidfd);
    free(running);
}

void running_collect(void)
{
    struct epoll_event events[64];
    for (int count = COUNT(events); count == COUNT(events);) {
        count = epoll_wait(table.epoll, events, COUNT(events), 0);
        for (int i = 0; i < count; i++) {
            struct running *running = events[i].data.ptr;
            int status = -1;
            pidfd_exit_status(running->pidfd, &status);
            running_end(running, status);
        }
    }
}
