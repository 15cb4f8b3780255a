/* Keeps the values of the contract's variables out of all that is stored: ${NAME} stands for each.
 */
#pragma once

#include "base/buffer.h"
#include "contract/contract.h"

#include <limits.h>

struct mask {
    const char *name;
    struct LIST(uint32_t) characters; /* of the value, with its escapes read */
};

struct masks {
    struct LIST(struct mask) list;
    bool starts[UCHAR_MAX + 1]; /* the bytes with which a value can begin */
};

/*
 * For `env`, `pass_env` and MCP servers' variables, and a provider's key in `command_env`, which
 * may be NULL. Ordinary values, such as 1, production or a directory's path, are left alone.
 */
struct masks masks_of(struct arena *arena, const struct contract *contract,
                      const struct strings *command_env);
/* The text itself if it holds no value. Takes NULL. */
const char *masks_apply(const struct masks *masks, struct arena *arena, const char *text);
struct strings masks_apply_each(const struct masks *masks, struct arena *arena,
                                const struct strings *texts);
/* For a text that may have been cut short: the start of a value at its end is masked too. */
const char *masks_apply_cut(const struct masks *masks, struct arena *arena, const char *text);

/* The same for bytes that arrive in pieces. */
struct masking {
    const struct masks *masks;
    struct buffer out; /* what the latest call has cleared for storing */
    struct buffer held;
    size_t covered; /* how much of `held` belongs to a value that is masked already */
};

/* A size of 0 ends the stream, and gives up what was held back. */
void masking_add(struct masking *masking, const char *bytes, size_t size);
void masking_release(struct masking *masking);
