/*
 * Keeps the values of the contract's variables out of all that a run stores, by writing ${NAME} in
 * place of each.
 */
#pragma once

#include "base/buffer.h"
#include "contract/contract.h"

#include <limits.h>

struct mask {
    const char *name;
    struct LIST(uint32_t) characters; /* the value's code points, with JSON escapes decoded */
};

struct masks {
    struct LIST(struct mask) list;
    bool starts[UCHAR_MAX + 1]; /* the bytes with which a value can begin */
};

/*
 * Makes masks for `env`, `pass_env`, MCP servers' variables, the settings in a wrapped CLI's
 * arguments, and a provider's key in `command_env`, which may be NULL. Ordinary values, such as 1,
 * production or a directory's path, get no mask.
 */
struct masks masks_of(struct arena *arena, const struct contract *contract,
                      const struct strings *command_env);
/* Gives the masked text, which is `text` itself if it holds no value. `text` may be NULL. */
const char *masks_apply(const struct masks *masks, struct arena *arena, const char *text);
struct strings masks_apply_each(const struct masks *masks, struct arena *arena,
                                const struct strings *texts);
/* For a text that may have been truncated: it also masks the start of a value at the very end. */
const char *masks_apply_cut(const struct masks *masks, struct arena *arena, const char *text);

/* Masks a stream that arrives in pieces. */
struct masking {
    const struct masks *masks;
    struct buffer out; /* the masked bytes from the latest call, which are safe to store */
    struct buffer held;
    size_t covered; /* how much of `held` belongs to a value that is masked already */
};

/* A size of 0 ends the stream, and flushes the bytes that were held back. */
void masking_add(struct masking *masking, const char *bytes, size_t size);
void masking_release(struct masking *masking);
