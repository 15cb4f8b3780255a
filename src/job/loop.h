/* The supervisor's one event loop. A callback may add and remove any watch, its own included. */
#pragma once

#include "base/arena.h"

#include <poll.h>

/* A descriptor or a deadline to wait for. It must not move between loop_add and loop_remove. */
struct watch {
    int fd;          /* -1 to wait only for the deadline */
    short events;    /* 0 pauses the descriptor; both may change at any time */
    double deadline; /* by clock_seconds, or 0; it calls `ready` once, with no events */
    void (*ready)(void *owner, short events); /* NULL for a deadline that only wakes the loop */
    void *owner;
};

struct loop {
    struct arena arena;
    struct LIST(struct watch *) watches;
    struct LIST(struct pollfd) polled;
};

void loop_add(struct loop *loop, struct watch *watch);
void loop_remove(struct loop *loop, const struct watch *watch);
/* Waits for one round of events and deadlines, and calls their watches. Gives -1 with errno set. */
int loop_turn(struct loop *loop);
void loop_release(struct loop *loop);

/* When to sample again after a sample that began at `began`. Slow samples are taken less often. */
double loop_next_sample(double began);
