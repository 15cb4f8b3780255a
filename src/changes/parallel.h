/*
 * Does one thing to each of many files, on several threads. Such work mostly waits for the kernel
 * and the disk, so it gains from more threads than there are cores.
 */
#pragma once

#include <stddef.h>

struct parallel_work {
    size_t count;
    /* Gives -1 with errno set. It may be called from any thread, for the items in any order. */
    int (*item)(void *owner, size_t index);
    void *owner;
    /* Optional. It is called now and then on the caller's own thread, and -1 stops the work. */
    int (*pause)(void *owner, size_t begun);
};

/*
 * No thread outlives the call, and a few items get none. After -1, `*failed` is the first item that
 * failed, with its errno, or `count` if the pause did. Later items may have been done too.
 */
int parallel_run(const struct parallel_work *work, size_t *failed);
