#include "supervise/gauge.h"

#include "base/system.h"
#include "sandbox/processes.h"

#include <fcntl.h>
#include <fts.h>
#include <sys/param.h>
#include <sys/statvfs.h>

enum {
    BLOCK_BYTES = 512
};

double next_sample(double began)
{
    const double least = 0.025;
    const double most = 0.4;
    const double rest_to_work = 10;
    const double now = clock_seconds();
    return now + MIN(most, MAX(least, (now - began) * rest_to_work));
}

static double limit_of(const struct run *run, enum limit limit)
{
    return run->plan->limits.value[limit];
}

double gauge_check_time(struct run *run)
{
    const double wall = run->started + limit_of(run, LIMIT_WALL_SECONDS);
    const double idle = run->last_activity + limit_of(run, LIMIT_IDLE_SECONDS);
    if (clock_seconds() < MIN(wall, idle))
        return MIN(wall, idle);
    if (wall <= idle)
        run_judge(run, REASON_WALL_LIMIT,
                  "the run reached its limit of %g s; raise limits.wall_seconds, or --timeout",
                  limit_of(run, LIMIT_WALL_SECONDS));
    else
        run_judge(run, REASON_IDLE_LIMIT, "there was no output for %g s; raise limits.idle_seconds",
                  limit_of(run, LIMIT_IDLE_SECONDS));
    run_end(run, END_GRACEFULLY);
    return MIN(wall, idle);
}

static uint64_t bytes_on_disk(const struct plan *plan)
{
    uint64_t bytes = 0;
    list_each (mount, &plan->mounts) {
        char *roots[] = {(char *)mount->path, NULL};
        FTS *walk =
            mount->kind == MOUNT_PRIVATE ? fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, NULL) : NULL;
        for (const FTSENT *entry; walk && (entry = fts_read(walk));)
            if (entry->fts_info == FTS_F)
                bytes += (uint64_t)entry->fts_statp->st_blocks * BLOCK_BYTES;
        if (walk)
            fts_close(walk);
    }
    return bytes;
}

/* Returns the bytes that are held in memory. */
static uint64_t check_store(const struct gauge *gauge)
{
    struct run *run = gauge->run;
    const double most = limit_of(run, LIMIT_TMP_BYTES);
    struct statvfs store = {0};
    if (isinf(most) && isinf(limit_of(run, LIMIT_MEMORY_BYTES)))
        return 0;
    const bool in_memory = gauge->store_fd >= 0 && fstatvfs(gauge->store_fd, &store) == 0;
    const uint64_t all = (store.f_blocks - store.f_bfree) * store.f_frsize;
    const uint64_t held = all > gauge->store_bytes ? all - gauge->store_bytes : 0;
    if (isfinite(most) && (in_memory ? (double)held > most || !store.f_ffree
                                     : (double)bytes_on_disk(run->plan) > most)) {
        run_judge(run, REASON_TMP_LIMIT,
                  "the private folders passed %.0f bytes; raise limits.tmp_bytes", most);
        run_end(run, END_AT_ONCE);
    }
    return held;
}

static void check_memory(struct run *run, uint64_t bytes)
{
    const double most = limit_of(run, LIMIT_MEMORY_BYTES);
    if ((double)bytes <= most)
        return;
    run_judge(run, REASON_MEMORY_LIMIT,
              "the run used more than %.0f bytes of memory; raise limits.memory_bytes", most);
    run_end(run, END_AT_ONCE);
}

/* Resident sizes are cheap but count shared pages many times, so they only rule the limit out. */
static uint64_t memory_of(const struct gauge *gauge, const struct processes *processes,
                          uint64_t held)
{
    uint64_t bytes = held;
    list_each (process, processes)
        bytes += process->resident_bytes;
    if ((double)bytes <= limit_of(gauge->run, LIMIT_MEMORY_BYTES))
        return bytes;
    bytes = held;
    list_each (process, processes)
        bytes += process_share_bytes(gauge->proc_fd, process);
    return bytes;
}

static int check_processes(struct gauge *gauge, uint64_t held)
{
    struct run *run = gauge->run;
    const double most = limit_of(run, LIMIT_PROCESSES);
    const bool weighs = isfinite(limit_of(run, LIMIT_MEMORY_BYTES));
    scoped(arena) struct arena arena = {0};
    struct processes processes = {0};
    if (gauge->proc_fd < 0)
        gauge->proc_fd = open("/proc", O_PATH | O_CLOEXEC);
    if (gauge->proc_fd < 0 || processes_list(&arena, gauge->proc_fd, &processes) < 0)
        return -1;
    /* In a pid namespace all but the first are the command's, and a fork bomb is slow to read. */
    const bool all_ours = gauge->first == 1;
    double count = (double)processes.count - 1;
    if (all_ours ? weighs && count <= most : weighs || count > most) {
        if (processes_below(&arena, gauge->proc_fd, gauge->first, &processes) < 0)
            return -1;
        count = (double)processes.count;
    }
    if (count > most) {
        run_judge(run, REASON_PROCESS_LIMIT,
                  "the run had more than %.0f processes; raise limits.processes", most);
        run_end(run, END_AT_ONCE);
    } else if (weighs) {
        check_memory(run, memory_of(gauge, &processes, held));
    }
    return 0;
}

static void sample(void *owner, short events)
{
    (void)events;
    struct gauge *gauge = owner;
    const double began = clock_seconds();
    const double due = gauge_check_time(gauge->run);
    /* ESRCH and ENOENT: the sandbox has just ended. */
    if (check_processes(gauge, check_store(gauge)) < 0 && errno != ESRCH && errno != ENOENT) {
        struct error error;
        error_set_errno(&error, REASON_LAUNCHER_ERROR, "cannot count the command's processes");
        run_judge_error(gauge->run, &error);
        run_end(gauge->run, END_AT_ONCE);
    }
    gauge->timer.deadline = due > began ? MIN(due, next_sample(began)) : next_sample(began);
}

void gauge_start(struct gauge *gauge, struct run *run, pid_t first, int proc_fd, int store_fd,
                 uint64_t store_bytes)
{
    const double due = MIN(gauge_check_time(run), next_sample(clock_seconds()));
    *gauge = (struct gauge){.run = run,
                            .timer = {.fd = -1, .deadline = due, .ready = sample, .owner = gauge},
                            .proc_fd = proc_fd,
                            .first = proc_fd < 0 ? first : 1,
                            .store_fd = store_fd,
                            .store_bytes = store_bytes};
    loop_add(&run->loop, &gauge->timer);
}

void gauge_finish(struct gauge *gauge, const struct rusage *usage)
{
    if (!gauge->run)
        return;
    check_memory(gauge->run, MAX(check_store(gauge), (uint64_t)usage->ru_maxrss * 1024));
    loop_remove(&gauge->run->loop, &gauge->timer);
    fd_release(&gauge->proc_fd);
    fd_release(&gauge->store_fd);
    gauge->run = NULL;
}
