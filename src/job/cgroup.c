#include "job/cgroup.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "plan/hardware.h"
#include "sandbox/processes.h"

#include <sys/file.h>
#include <sys/xattr.h>

#define RUN_PREFIX "tallybox.run."
#define CALLER_LEAF "tallybox.caller"

enum {
    FILE_BYTES_MAX = 1024 * 1024,
    TRIES = 20,
    RETRY_MICROSECONDS = 10000,
};

/* Gives an empty text if the file cannot be read. */
static char *read_setting(struct arena *arena, const char *folder, const char *name)
{
    scoped(buffer) struct buffer text = {0};
    if (file_read(path_join(arena, folder, name), FILE_BYTES_MAX, &text) < 0)
        return arena_text(arena, "");
    return arena_text(arena, buffer_text(&text));
}

static int write_setting(const char *folder, const char *name, const char *text)
{
    scoped(arena) struct arena arena = {0};
    return file_write_setting(path_join(&arena, folder, name), text);
}

/* systemd marks a delegated cgroup. One delegated by hand has another owner than its parent. */
static bool is_delegated(struct arena *arena, const char *folder)
{
    char mark;
    struct stat own;
    struct stat above;
    if (!path_within(folder, CGROUP_FOLDER) || stat(folder, &own) < 0 || own.st_uid != geteuid())
        return false;
    if (getxattr(folder, "user.delegate", &mark, 1) == 1 && mark == '1')
        return true;
    return own.st_uid != 0 && stat(path_parent(arena, folder), &above) == 0 &&
           above.st_uid != own.st_uid;
}

static bool has_limits(struct arena *arena, const char *folder)
{
    static const char *const names[] = {"memory.max", "memory.high", "pids.max",
                                        "cpu.max",    "io.max",      "cpuset.cpus"};
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *value = text_trimmed(arena, read_setting(arena, folder, names[i]));
        if (*value && !text_starts(value, "max"))
            return true;
    }
    return false;
}

/* A sibling of the caller's cgroup will do too, unless it would escape that cgroup's limits. */
static const char *find_delegated(struct arena *arena, const char *own)
{
    if (is_delegated(arena, own))
        return own;
    const char *above = path_parent(arena, own);
    return is_delegated(arena, above) && !has_limits(arena, own) ? above : NULL;
}

static void move_processes(struct arena *arena, const char *from, const char *to)
{
    char *pids = read_setting(arena, from, "cgroup.procs");
    for (const char *pid; (pid = strsep(&pids, "\n"));)
        if (*pid && !text_equal(pid, "0"))
            write_setting(to, "cgroup.procs", pid);
}

/* The kernel gives controllers only to the children of a cgroup that holds no process itself. */
static int enable_controllers(struct arena *arena, const char *folder)
{
    const char *leaf = path_join(arena, folder, CALLER_LEAF);
    for (int try = 0; try < TRIES; try++) {
        if (write_setting(folder, "cgroup.subtree_control", "+memory +pids") == 0)
            return 0;
        if (errno != EBUSY || (mkdir(leaf, 0755) < 0 && errno != EEXIST))
            return -1;
        move_processes(arena, folder, leaf);
    }
    return -1;
}

static void restore(struct arena *arena, const struct cgroup *cgroup)
{
    /* A run that was killed outright has left its empty cgroup. */
    scoped(dir) DIR *dir = opendir(cgroup->delegated);
    for (const struct dirent *entry; dir && (entry = readdir(dir));)
        if (text_starts(entry->d_name, RUN_PREFIX))
            unlinkat(dirfd(dir), entry->d_name, AT_REMOVEDIR);

    const char *leaf = path_join(arena, cgroup->delegated, CALLER_LEAF);
    if (access(leaf, F_OK) < 0 ||
        write_setting(cgroup->delegated, "cgroup.subtree_control", "-memory -pids") < 0)
        return;
    /* An exiting process, such as the sandbox's first, cannot be moved, so wait for it. */
    for (int try = 0; try < TRIES && rmdir(leaf) < 0; try++) {
        if (try)
            usleep(RETRY_MICROSECONDS);
        move_processes(arena, leaf, cgroup->delegated);
    }
}

/* Any reader of the directory can hold its lock, so the wait is bounded. */
static int share_lock(int fd)
{
    for (int try = 0; try < TRIES; try++) {
        if (flock(fd, LOCK_SH | LOCK_NB) == 0)
            return 0;
        usleep(RETRY_MICROSECONDS);
    }
    return -1;
}

static int set_limit(struct arena *arena, const char *folder, const char *name, double most)
{
    if (isinf(most))
        return 0;
    return write_setting(folder, name, arena_printf(arena, "%.0f", most));
}

static int create(struct arena *arena, struct cgroup *cgroup, const struct limits *limits)
{
    const double memory = limits->value[LIMIT_MEMORY_BYTES];
    char *path = path_join(arena, cgroup->delegated, RUN_PREFIX "XXXXXX");
    if (share_lock(cgroup->lock_fd) < 0 || enable_controllers(arena, cgroup->delegated) < 0 ||
        !(cgroup->path = mkdtemp(path)) || set_limit(arena, path, "memory.max", memory) < 0)
        return -1;
    /* A kernel without swap has no such file. */
    if (isfinite(memory) && (write_setting(path, "memory.oom.group", "1") < 0 ||
                             (write_setting(path, "memory.swap.max", "0") < 0 && errno != ENOENT)))
        return -1;
    /* The kernel refuses a bound above the most tasks that it can have. */
    if (set_limit(arena, path, "pids.max", tasks_bound(limits->value[LIMIT_PROCESSES])) < 0 &&
        errno != EINVAL)
        return -1;
    cgroup->procs_fd = open(path_join(arena, path, "cgroup.procs"), O_WRONLY | O_CLOEXEC);
    return cgroup->procs_fd;
}

struct cgroup *cgroup_open(struct arena *arena, const struct limits *limits)
{
    const char *own = cgroup_of_caller(arena);
    struct cgroup cgroup = {.delegated = own ? find_delegated(arena, own) : NULL, .procs_fd = -1};
    if (!cgroup.delegated)
        return NULL;
    cgroup.lock_fd = open(cgroup.delegated, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (cgroup.lock_fd >= 0 && create(arena, &cgroup, limits) >= 0)
        return arena_copy(arena, cgroup);
    cgroup_close(&cgroup);
    return NULL;
}

void cgroup_close(struct cgroup *cgroup)
{
    scoped(arena) struct arena arena = {0};
    fd_release(&cgroup->procs_fd);
    if (cgroup->path)
        rmdir(cgroup->path);
    /* Unlock first, so that one of two runs that end together gets the exclusive lock. */
    if (flock(cgroup->lock_fd, LOCK_UN) == 0 && flock(cgroup->lock_fd, LOCK_EX | LOCK_NB) == 0)
        restore(&arena, cgroup);
    fd_release(&cgroup->lock_fd);
}

static double read_counter(const struct cgroup *cgroup, const char *name, const char *key)
{
    scoped(arena) struct arena arena = {0};
    const char *lines = arena_printf(&arena, "\n%s", read_setting(&arena, cgroup->path, name));
    const char *line = strstr(lines, arena_printf(&arena, "\n%s ", key));
    return line ? strtod(strchr(line, ' '), NULL) : 0;
}

bool cgroup_ran_out_of_memory(const struct cgroup *cgroup)
{
    return read_counter(cgroup, "memory.events", "oom") > 0;
}

bool cgroup_ran_out_of_tasks(const struct cgroup *cgroup)
{
    return read_counter(cgroup, "pids.events", "max") > 0;
}

double cgroup_cpu_seconds(const struct cgroup *cgroup)
{
    return read_counter(cgroup, "cpu.stat", "usage_usec") / 1e6;
}
