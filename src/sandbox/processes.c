#include "sandbox/processes.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

enum {
    PARENT_FIELD = 4,
    USER_TIME_FIELD = 14,
    SYSTEM_TIME_FIELD = 15,
    REAPED_USER_TIME_FIELD = 16,
    REAPED_SYSTEM_TIME_FIELD = 17,
    STARTED_FIELD = 22,
    RESIDENT_FIELD = 24,
    TEXT_SIZE = 2048,
};

bool process_parse(const char *text, struct process *process)
{
    process->own_ticks = process->reaped_ticks = 0;
    const char *at = strrchr(text, ')');
    for (int field = 3; at && (at = strchr(at + 1, ' ')); field++) {
        if (field == PARENT_FIELD)
            process->parent = (pid_t)strtol(at, NULL, 10);
        if (field == USER_TIME_FIELD || field == SYSTEM_TIME_FIELD)
            process->own_ticks += strtoull(at, NULL, 10);
        if (field == REAPED_USER_TIME_FIELD || field == REAPED_SYSTEM_TIME_FIELD)
            process->reaped_ticks += strtoull(at, NULL, 10);
        if (field == STARTED_FIELD)
            process->started = strtoull(at, NULL, 10);
        if (field == RESIDENT_FIELD) {
            process->resident_bytes = (uint64_t)strtoull(at, NULL, 10) * (uint64_t)getpagesize();
            return true;
        }
    }
    return false;
}

int process_read(int proc_fd, struct process *process)
{
    char text[TEXT_SIZE];
    (void)snprintf(text, sizeof text, "%d/stat", process->pid);
    scoped(fd) int fd = openat(proc_fd, text, O_RDONLY | O_CLOEXEC);
    const ssize_t size = fd < 0 ? -1 : read(fd, text, sizeof text - 1);
    if (size < 0)
        return -1;
    text[size] = '\0';
    process_parse(text, process);
    return 0;
}

int processes_list(struct arena *arena, int proc_fd, struct processes *processes)
{
    scoped(fd) int fd = openat(proc_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    scoped(dir) DIR *dir = fd < 0 ? NULL : fdopendir(fd);
    if (!dir)
        return -1;
    fd_take(&fd);
    for (const struct dirent *entry; (errno = 0, entry = readdir(dir));) {
        const pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0)
            list_add(arena, processes, (struct process){.pid = pid});
    }
    return errno ? -1 : 0;
}

static int read_details(int proc_fd, struct processes *processes)
{
    list_each (process, processes)
        if (process_read(proc_fd, process) < 0 &&
            (errno == EMFILE || errno == ENFILE || errno == ENOMEM))
            return -1;
    return 0;
}

static int compare_pids(const void *left, const void *right)
{
    return ((const struct process *)left)->pid - ((const struct process *)right)->pid;
}

static bool descends(const struct processes *all, const struct process *process, pid_t ancestor)
{
    /* Ids read at different moments could form a ring. */
    for (size_t steps = 0; process && steps < all->count; steps++) {
        if (process->parent == ancestor)
            return true;
        const struct process key = {.pid = process->parent};
        process = bsearch(&key, all->items, all->count, sizeof key, compare_pids);
    }
    return false;
}

int processes_below(struct arena *arena, int proc_fd, pid_t ancestor, struct processes *processes)
{
    if (read_details(proc_fd, processes) < 0)
        return -1;
    list_sort(processes, compare_pids);
    struct processes below = {0};
    list_each (process, processes)
        if (descends(processes, process, ancestor))
            list_add(arena, &below, *process);
    *processes = below;
    return 0;
}

struct processes processes_kill_children(struct arena *arena, const pid_t spared[2])
{
    scoped(fd) int proc_fd = open("/proc", O_PATH | O_CLOEXEC);
    struct processes all = {0};
    struct processes killed = {0};
    if (proc_fd < 0 || processes_list(arena, proc_fd, &all) < 0 || read_details(proc_fd, &all) < 0)
        return killed;
    const pid_t own = getpid();
    list_each (process, &all)
        if (process->parent == own && process->pid != spared[0] && process->pid != spared[1] &&
            kill(process->pid, SIGKILL) == 0)
            list_add(arena, &killed, *process);
    return killed;
}
