#include "job/limits.h"

#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "job/memory.h"
#include "plan/hardware.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/param.h>
#include <sys/vfs.h>

static const struct {
    enum reason reason;
    const char *subject;
    const char *unit;
} excesses[LIMIT_COUNT] = {
    [LIMIT_MEMORY_BYTES] = {REASON_MEMORY_LIMIT, "the run used more than", "bytes of memory"},
    [LIMIT_PROCESSES] = {REASON_PROCESS_LIMIT, "the run had more than", "processes"},
    [LIMIT_TMP_BYTES] = {REASON_TMP_LIMIT, "the private folders passed", "bytes"},
    [LIMIT_CPU_SECONDS] = {REASON_CPU_LIMIT, "the run used more than", "seconds of CPU time"},
    [LIMIT_DISK_BYTES] = {REASON_DISK_LIMIT, "the run's files grew by more than", "bytes"},
};

static double limit_of(const struct sampler *sampler, enum limit limit)
{
    return sampler->supervisor->limits.value[limit];
}

static bool has_limit(const struct sampler *sampler, enum limit limit)
{
    return isfinite(limit_of(sampler, limit));
}

static bool weighs_memory(const struct sampler *sampler)
{
    return has_limit(sampler, LIMIT_MEMORY_BYTES) && !sampler->cgroup;
}

/* Ends the job if `used` is over the limit. */
static void judge(const struct sampler *sampler, enum limit limit, double used)
{
    if (used > limit_of(sampler, limit))
        supervisor_stop(sampler->supervisor, END_AT_ONCE, excesses[limit].reason,
                        "%s %.16g %s; raise limits.%s", excesses[limit].subject,
                        limit_of(sampler, limit), excesses[limit].unit, limit_name(limit));
}

static double private_bytes_on_disk(const struct mounts *mounts)
{
    scoped(arena) struct arena arena = {0};
    struct stored_files files = {0};
    list_each (mount, mounts)
        if (mount->kind == MOUNT_PRIVATE)
            stored_in_folder(&arena, mount->path, &files);
    return stored_bytes(&files);
}

/* Judges the private directories' size, and gives how many of their bytes are held in memory. */
static double check_store(const struct sampler *sampler)
{
    const bool bounded = has_limit(sampler, LIMIT_TMP_BYTES);
    struct statfs store;
    if (!bounded && !weighs_memory(sampler))
        return 0;
    if (fstatfs(sampler->store_fd, &store) < 0) {
        judge(sampler, LIMIT_TMP_BYTES, bounded ? private_bytes_on_disk(sampler->mounts) : 0);
        return 0;
    }
    const double all = (double)(store.f_blocks - store.f_bfree) * (double)store.f_frsize;
    const double held = MAX(0, all - (double)sampler->store_bytes);
    judge(sampler, LIMIT_TMP_BYTES, store.f_ffree ? held : INFINITY);
    return held;
}

static void check_cgroup(struct sampler *sampler)
{
    if (!sampler->cgroup)
        return;
    judge(sampler, LIMIT_MEMORY_BYTES, cgroup_ran_out_of_memory(sampler->cgroup) ? INFINITY : 0);
    judge(sampler, LIMIT_PROCESSES, cgroup_ran_out_of_tasks(sampler->cgroup) ? INFINITY : 0);
    sampler->cpu_seconds = cgroup_cpu_seconds(sampler->cgroup);
}

/* Judges the limits on disk space, private directories, memory and CPU time. */
static void check_usage(struct sampler *sampler, const struct processes *processes)
{
    scoped(arena) struct arena arena = {0};
    struct stored_files nameless = {0};
    struct stored_files in_memory = {0};
    struct stored_files on_disk = {0};
    if (weighs_memory(sampler) || sampler->disk.folders.count)
        list_each (process, processes)
            stored_without_name(&arena, sampler->proc_fd, process->pid, sampler->store_fd,
                                &nameless);
    list_each (file, &nameless) {
        if (file->in_memory)
            list_add(&arena, &in_memory, *file);
        if (!file->in_memory || growth_has_device(&sampler->disk, file->device))
            list_add(&arena, &on_disk, *file);
    }
    if (sampler->disk.folders.count)
        judge(sampler, LIMIT_DISK_BYTES,
              growth_sample(&sampler->disk, &on_disk, limit_of(sampler, LIMIT_DISK_BYTES)));

    double memory = check_store(sampler) + stored_bytes(&in_memory);
    if (weighs_memory(sampler)) {
        const double most = limit_of(sampler, LIMIT_MEMORY_BYTES);
        const struct counted_files counted = {sampler->store_fd, &in_memory};
        memory += memory_mapped(sampler->proc_fd, processes, &counted,
                                most - memory - MAX(0, sampler->tmpfs.bytes));
        const double grown =
            growth_sample(&sampler->tmpfs, &(struct stored_files){0}, most - memory);
        judge(sampler, LIMIT_MEMORY_BYTES, memory + MAX(0, grown));
    }
    check_cgroup(sampler);
    judge(sampler, LIMIT_CPU_SECONDS, sampler->supervisor->cpu_seconds + sampler->cpu_seconds);
}

/* Judges the count of processes. Leaves `processes` empty unless some limit needs the details. */
static int check_processes(struct sampler *sampler, struct arena *arena,
                           struct processes *processes)
{
    const double most = limit_of(sampler, LIMIT_PROCESSES);
    const bool times = has_limit(sampler, LIMIT_CPU_SECONDS) && !sampler->cgroup;
    const bool detailed = times || weighs_memory(sampler) || sampler->disk.folders.count;
    struct processes found = {0};
    struct process first = {.pid = sampler->first};
    if (sampler->proc_fd < 0)
        sampler->proc_fd = open("/proc", O_PATH | O_CLOEXEC);
    /* Read parents before children, so that a child that ends meanwhile is not counted twice. */
    if (sampler->proc_fd < 0 || (times && process_read(sampler->proc_fd, &first) < 0) ||
        processes_list(arena, sampler->proc_fd, &found) < 0)
        return -1;
    /* In a pid namespace the count needs no details, which are slow to read for a fork bomb. */
    const bool all_ours = sampler->first == 1;
    double count = (double)found.count - 1;
    if (all_ours ? detailed && count <= most : detailed || count > most) {
        if (processes_below(arena, sampler->proc_fd, sampler->first, &found) < 0)
            return -1;
        count = (double)found.count;
        *processes = found;
        if (times)
            sampler->cpu_seconds = cpu_time_sample(&sampler->cpu, &first, processes);
    }
    judge(sampler, LIMIT_PROCESSES, count);
    return 0;
}

static void sample(void *owner, short events)
{
    (void)events;
    struct sampler *sampler = owner;
    scoped(arena) struct arena arena = {0};
    struct processes processes = {0};
    const double began = clock_seconds();
    const double due = supervisor_check_time(sampler->supervisor);
    /* ESRCH and ENOENT mean that the sandbox has just ended. */
    if (check_processes(sampler, &arena, &processes) < 0 && errno != ESRCH && errno != ENOENT)
        supervisor_stop(sampler->supervisor, END_AT_ONCE, REASON_LAUNCHER_ERROR,
                        "cannot count the command's processes: %m");
    check_usage(sampler, &processes);
    sampler->timer.deadline = MIN(due > began ? due : INFINITY, loop_next_sample(began));
}

/* The directory of a staged run's writes, without the overlay's unreadable work directory. */
static const char *staged_files(struct arena *arena, const struct staged_view *staged)
{
    const char *copy = path_join(arena, staged->folder, STAGED_COPY);
    return access(copy, F_OK) == 0 ? copy : path_join(arena, staged->folder, STAGED_UPPER);
}

/* Where on the host the mount's writes go, or NULL. */
static const char *written_folder(struct arena *arena, const struct sandbox_spec *spec,
                                  const struct mount *mount)
{
    if (!spec->kind->has_mounts && mount->kind == MOUNT_PRIVATE)
        return mount->path;
    if (mount->staged)
        return mount->pin ? NULL : staged_files(arena, spec->staged);
    if (mount->kind != MOUNT_BIND || !mount->writable || mount->discards || mount->pin ||
        (spec->discard_writes && spec->kind->has_mounts) || path_within(mount->source, "/sys"))
        return NULL;
    return mount->source;
}

static void open_growth(struct sampler *sampler, const struct sandbox_spec *spec)
{
    struct arena *arena = sampler->supervisor->arena;
    if (!has_limit(sampler, LIMIT_DISK_BYTES) && !weighs_memory(sampler))
        return;
    list_each (mount, spec->mounts) {
        const char *folder = written_folder(arena, spec, mount);
        struct statfs system;
        if (folder && has_limit(sampler, LIMIT_DISK_BYTES))
            strings_add_once(arena, &sampler->disk.folders, folder);
        if (folder && weighs_memory(sampler) && statfs(folder, &system) == 0 &&
            system.f_type == TMPFS_MAGIC)
            list_add(arena, &sampler->tmpfs.folders, folder);
    }
    growth_start(&sampler->disk);
    growth_start(&sampler->tmpfs);
}

/* Runtimes size their heaps by what they find in CGROUP_FOLDER. */
static void use_cgroup(struct arena *arena, const struct cgroup *cgroup, struct sandbox_spec *spec)
{
    struct mounts *mounts = arena_new(arena, struct mounts);
    list_add_all(arena, mounts, spec->mounts);
    list_each (mount, mounts)
        if (spec->kind->has_mounts && mount->kind == MOUNT_BIND && !mount->writable &&
            text_equal(mount->path, CGROUP_FOLDER)) {
            mount->source = cgroup->path;
            mount->inode = 0;
        }
    spec->mounts = mounts;
    spec->cgroup_procs = &cgroup->procs_fd;
}

void sampler_open(struct sampler *sampler, struct supervisor *supervisor, struct sandbox_spec *spec)
{
    *sampler = (struct sampler){
        .supervisor = supervisor, .mounts = spec->mounts, .proc_fd = -1, .store_fd = -1};
    /* Joining a cgroup takes milliseconds, so a run with only the default limits gets none. */
    if (has_limit(sampler, LIMIT_MEMORY_BYTES) || has_limit(sampler, LIMIT_CPU_SECONDS) ||
        (has_limit(sampler, LIMIT_PROCESSES) && supervisor->limits.given[LIMIT_PROCESSES]))
        sampler->cgroup = cgroup_open(supervisor->arena, &supervisor->limits);
    if (sampler->cgroup)
        use_cgroup(supervisor->arena, sampler->cgroup, spec);
    open_growth(sampler, spec);
}

void sampler_start(struct sampler *sampler, pid_t first, const struct sandbox_report *ready)
{
    struct supervisor *supervisor = sampler->supervisor;
    const double due = MIN(supervisor_check_time(supervisor), loop_next_sample(clock_seconds()));
    sampler->timer = (struct watch){.fd = -1, .deadline = due, .ready = sample, .owner = sampler};
    sampler->proc_fd = ready->fds[HANDED_PROC];
    sampler->first = sampler->proc_fd < 0 ? first : 1;
    sampler->store_fd = ready->fds[HANDED_STORE];
    sampler->store_bytes = ready->store_bytes;
    loop_add(&supervisor->loop, &sampler->timer);
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

void sampler_finish(struct sampler *sampler, const struct rusage *usage)
{
    struct supervisor *supervisor = sampler->supervisor;
    if (!supervisor)
        return;
    if (sampler->timer.ready) {
        sampler->disk.next_walk = sampler->tmpfs.next_walk = 0;
        sampler->cpu_seconds =
            MAX(sampler->cpu_seconds, seconds_of(usage->ru_utime) + seconds_of(usage->ru_stime));
        check_usage(sampler, &(struct processes){0});
        judge(sampler, LIMIT_MEMORY_BYTES, sampler->cgroup ? 0 : (double)usage->ru_maxrss * 1024);
        loop_remove(&supervisor->loop, &sampler->timer);
    }
    supervisor->cpu_seconds += sampler->cpu_seconds;
    if (sampler->cgroup)
        cgroup_close(sampler->cgroup);
    arena_release(&sampler->cpu.arena);
    fd_release(&sampler->proc_fd);
    fd_release(&sampler->store_fd);
    sampler->supervisor = NULL;
}
