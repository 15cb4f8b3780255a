#include "base/cpus.h"

#include <errno.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool find_others(cpu_set_t *allowed, cpu_set_t *others)
{
    const int own = sched_getcpu();
    if (own < 0 || sched_getaffinity(0, sizeof *allowed, allowed) < 0 || CPU_COUNT(allowed) < 2)
        return false;
    *others = *allowed;
    CPU_CLR((size_t)own, others);
    return true;
}

int thread_start_elsewhere(pthread_t *thread, void *(*work)(void *), void *argument)
{
    cpu_set_t allowed;
    cpu_set_t others;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (find_others(&allowed, &others))
        pthread_attr_setaffinity_np(&attributes, sizeof others, &others);
    int code = pthread_create(thread, &attributes, work, argument);
    if (code)
        code = pthread_create(thread, NULL, work, argument);
    pthread_attr_destroy(&attributes);
    errno = code;
    return code ? -1 : 0;
}

void process_move_elsewhere(pid_t pid)
{
    cpu_set_t allowed;
    cpu_set_t set;
    if (!find_others(&allowed, &set) || sched_setaffinity(pid, sizeof set, &set) < 0)
        return;
    /* Restore with a full mask, since an exact one would exclude cores that a cpuset gains. */
    memset(&set, 0xff, sizeof set);
    if (sched_setaffinity(pid, sizeof set, &set) < 0 ||
        sched_getaffinity(pid, sizeof set, &set) < 0 || !CPU_EQUAL(&set, &allowed))
        sched_setaffinity(pid, sizeof allowed, &allowed);
}

void thread_wake_promptly(void)
{
    /* The kernel's struct sched_attr, whose header clashes with the C library's. */
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice_nanoseconds, deadline, period;
    } settings = {0};
    if (syscall(SYS_sched_getattr, 0, &settings, sizeof settings, 0) < 0 ||
        settings.policy != SCHED_OTHER)
        return;
    settings.slice_nanoseconds = 100000;
    syscall(SYS_sched_setattr, 0, &settings, 0);
}
