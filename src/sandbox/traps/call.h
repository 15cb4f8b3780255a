/* A call that waits in the kernel, and the handlers that may answer it. */
#pragma once

#include "base/buffer.h"
#include "sandbox/trap_filter.h"

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

struct call {
    int listener;
    uint64_t id;
    pid_t thread;
    struct seccomp_data data;
    bool taken; /* it has been answered, or its handler will see to that later */
};

/*
 * A call that no handler takes goes on to the kernel, whatever the allowlist says of it. So the
 * handler of a call that the allowlist refuses must always answer.
 */
struct handler {
    /* Gives the handler's calls by their index, and NULL after the last. */
    const struct call_match *(*match)(size_t index);
    int (*open)(const char *argument); /* or NULL; -1 with errno set */
    void (*handle)(struct call *call); /* or NULL */
};

/* Lets the kernel do the call. False if the caller has gone. */
bool call_continue(struct call *call);
/* Answers in place of the kernel: the call gives 0, or fails with this errno. */
void call_answer(struct call *call, int error);
/* Whether the caller still waits. If so, its id was not reused while its memory was read. */
bool call_waits(const struct call *call);

/*
 * These read the caller's memory, which its other threads can change at any time: never let a call
 * go on because of what they give. False if it cannot be read.
 */
bool call_read(const struct call *call, uint64_t address, void *out, size_t size);
/* Appends a text and its NUL. False too if it is longer than `most`. */
bool call_read_text(const struct call *call, uint64_t address, size_t most, struct buffer *out);
/* Appends the path in an argument as this process can open it: a relative one through /proc. */
bool call_read_path(const struct call *call, int dir_fd, uint64_t address, struct buffer *out);
/* Turns such a path into the absolute one that the caller meant. Nothing is normalised. */
bool call_path_absolute(const char *path, struct buffer *out);
