#include "changes/parallel.h"

#include "base/scoped.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/param.h>

enum {
    THREADS_MAX = 8,
    ITEMS_WORTH_A_THREAD = 32,
    BATCH_MAX = 128,
};

struct team {
    const struct parallel_work *work;
    size_t batch;
    atomic_size_t next;
    atomic_bool stopped;
};

struct member {
    struct team *team;
    pthread_t thread;
    size_t failed;
    int cause;
};

/*
 * Neighbouring files go together, so two threads rarely wait on one directory. A batch that has
 * begun runs on whatever the others do, so the failure that is reported is always the same one.
 */
static bool do_batch(struct member *member)
{
    struct team *team = member->team;
    const struct parallel_work *work = team->work;
    if (team->stopped)
        return false;
    const size_t start = atomic_fetch_add(&team->next, team->batch);
    for (size_t at = start; at < MIN(start + team->batch, work->count); at++) {
        if (work->item(work->owner, at) < 0) {
            member->cause = errno;
            member->failed = at;
            team->stopped = true;
            return false;
        }
    }
    return start < work->count;
}

static void *do_batches(void *member)
{
    while (do_batch(member))
        continue;
    return NULL;
}

int parallel_run(const struct parallel_work *work, size_t *failed)
{
    const size_t wanted = MIN(1 + work->count / ITEMS_WORTH_A_THREAD, THREADS_MAX);
    struct team team = {work, .batch = MIN(1 + work->count / wanted, BATCH_MAX)};
    struct member members[THREADS_MAX];
    for (size_t i = 0; i < COUNT(members); i++)
        members[i] = (struct member){&team, .failed = work->count};
    size_t started = 1;
    while (started < wanted &&
           pthread_create(&members[started].thread, NULL, do_batches, &members[started]) == 0)
        started++;
    while (do_batch(members))
        if (work->pause && work->pause(work->owner, MIN(team.next, work->count)) < 0)
            team.stopped = true;

    const struct member *first = members;
    for (size_t i = 1; i < started; i++) {
        pthread_join(members[i].thread, NULL);
        if (members[i].failed < first->failed)
            first = &members[i];
    }
    *failed = first->failed;
    errno = first->cause;
    return team.stopped ? -1 : 0;
}
