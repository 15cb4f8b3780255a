/* Choices for property tests, which are the same in every run. */
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline size_t pick(size_t count)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state >> 33) % count;
}
