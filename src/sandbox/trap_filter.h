/* Seccomp instructions that go before the allowlist, and decide a few calls in its place. */
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdint.h>

enum {
    EXCEPTIONS_MAX = 512,
    /* Once its call has been received, only a fatal signal wakes the caller. */
    LISTENER_FLAGS = SECCOMP_FILTER_FLAG_NEW_LISTENER | 1 << 5,
};

struct call_match {
    int number;
    uint8_t argument; /* no match if the low half of this argument has a bit of `unless` */
    uint32_t unless;
    uint8_t null_argument; /* no match unless this argument's low half is 0; 0 names no argument */
};

struct filter_exceptions {
    unsigned short count;
    struct sock_filter instructions[EXCEPTIONS_MAX];
};

/* -1 with errno set if there is no room. */
int exceptions_add(struct filter_exceptions *exceptions, const struct call_match *call,
                   uint32_t action);
/* Gives the result of seccomp(2), which is the listener if `flags` asks for one. */
int filter_load(const struct sock_fprog *program, unsigned flags);
