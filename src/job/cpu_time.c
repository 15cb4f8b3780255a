#include "job/cpu_time.h"

#include <sys/param.h>

static uint64_t ticks_of_gone(const struct processes *last, const struct processes *now)
{
    uint64_t ticks = 0;
    size_t at = 0;
    list_each (process, last) {
        while (at < now->count && now->items[at].pid < process->pid)
            at++;
        if (at == now->count || now->items[at].pid != process->pid ||
            now->items[at].started != process->started)
            ticks += process->own_ticks;
    }
    return ticks;
}

/*
 * The kernel adds an ended process's time to its parent's, unless that parent ignores SIGCHLD. So
 * the reaped time and the last samples are both lower bounds, and the higher one counts.
 */
double cpu_time_sample(struct cpu_time *time, const struct process *first,
                       const struct processes *now)
{
    uint64_t living = 0;
    uint64_t reaped = first->reaped_ticks;
    list_each (process, now) {
        living += process->own_ticks;
        reaped += process->reaped_ticks;
    }
    time->gone_ticks += ticks_of_gone(&time->last, now);
    arena_release(&time->arena);
    time->last = (struct processes){0};
    list_add_all(&time->arena, &time->last, now);
    return (double)(living + MAX(reaped, time->gone_ticks)) / (double)sysconf(_SC_CLK_TCK);
}
