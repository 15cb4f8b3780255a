#include "job/loop.h"

#include "base/system.h"

#include <math.h>
#include <sys/param.h>

void loop_add(struct loop *loop, struct watch *watch)
{
    list_add(&loop->arena, &loop->watches, watch);
    list_add(&loop->arena, &loop->polled, (struct pollfd){.fd = -1});
}

/* The watch's slot stays, empty, so that a round in progress keeps its indexes. */
void loop_remove(struct loop *loop, const struct watch *watch)
{
    list_each (place, &loop->watches)
        if (*place == watch)
            *place = NULL;
}

static int wait_for_events(struct loop *loop)
{
    double earliest = INFINITY;
    for (size_t i = 0; i < loop->watches.count; i++) {
        const struct watch *watch = loop->watches.items[i];
        loop->polled.items[i] = (struct pollfd){.fd = -1};
        if (watch && watch->events)
            loop->polled.items[i] = (struct pollfd){.fd = watch->fd, .events = watch->events};
        if (watch && watch->deadline > 0 && watch->deadline < earliest)
            earliest = watch->deadline;
    }
    const double longest = 3600;
    const double left = earliest - clock_seconds();
    const double wait = MIN(longest, MAX(0, left));
    const struct timespec timeout = {(time_t)wait, (long)((wait - (double)(time_t)wait) * 1e9)};
    return ppoll(loop->polled.items, loop->polled.count, &timeout, NULL);
}

int loop_turn(struct loop *loop)
{
    if (wait_for_events(loop) < 0)
        return errno == EINTR ? 0 : -1;

    const double now = clock_seconds();
    for (size_t i = 0, count = loop->watches.count; i < count; i++) {
        const struct pollfd polled = loop->polled.items[i];
        struct watch *watch = loop->watches.items[i];
        if (watch && watch->events && polled.revents && polled.fd == watch->fd)
            watch->ready(watch->owner, polled.revents);

        watch = loop->watches.items[i];
        if (watch && watch->deadline > 0 && watch->deadline <= now) {
            watch->deadline = 0;
            if (watch->ready)
                watch->ready(watch->owner, 0);
        }
    }
    return 0;
}

void loop_release(struct loop *loop)
{
    arena_release(&loop->arena);
}

double loop_next_sample(double began)
{
    const double least = 0.025;
    const double most = 0.4;
    const double rest_to_work = 10;
    const double now = clock_seconds();
    return now + MIN(most, MAX(least, (now - began) * rest_to_work));
}
