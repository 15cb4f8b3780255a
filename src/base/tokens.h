/* Counts of a model's tokens. No token is in two counts, and `output` includes reasoning. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct tokens {
    uint64_t input;
    uint64_t cache_read;
    uint64_t cache_write;
    uint64_t output;
};

static inline uint64_t tokens_total(const struct tokens *tokens)
{
    return tokens->input + tokens->cache_read + tokens->cache_write + tokens->output;
}

static inline uint64_t tokens_prompt(const struct tokens *tokens)
{
    return tokens->input + tokens->cache_read + tokens->cache_write;
}

static inline void tokens_add(struct tokens *sum, const struct tokens *more)
{
    sum->input += more->input;
    sum->cache_read += more->cache_read;
    sum->cache_write += more->cache_write;
    sum->output += more->output;
}

static inline bool tokens_equal(const struct tokens *left, const struct tokens *right)
{
    return left->input == right->input && left->cache_read == right->cache_read &&
           left->cache_write == right->cache_write && left->output == right->output;
}
