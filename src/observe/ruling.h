/* Which rule of a plan decides about a path or a host, and what would change that. */
#pragma once

#include "plan/plan.h"

enum obstacle_kind {
    ALLOWED,
    NOT_GRANTED,
    PROTECTED,
    CREDENTIAL, /* a grant would do, but none is ever suggested */
    DENIED,
    NEVER, /* tallybox's own files, or beyond the ceiling or the policy */
};

struct ruling {
    enum obstacle_kind obstacle;
    const char *rule; /* a clause, for people */
    bool by_hand;     /* a flag would allow it, but `expand` would refuse to */
};

/* Takes a format for the rule, and uses the caller's `arena`. */
#define ruled(obstacle, ...) ((struct ruling){obstacle, arena_printf(arena, __VA_ARGS__), false})

/* The receipt's `cause`. */
const char *obstacle_name(enum obstacle_kind obstacle);

static inline bool ruling_suggests(const struct ruling *ruling)
{
    return ruling->obstacle == NOT_GRANTED || ruling->obstacle == PROTECTED;
}

/*
 * `needed` gets the grant that would allow the access. For an absent path that is a grant of its
 * directory, and for a path behind a symlink that the sandbox lacks, one that includes the symlink.
 */
struct ruling rule_on_path(struct arena *arena, const struct plan *plan, const char *written,
                           const struct resolved *resolved, enum access access,
                           struct grant *needed);
/* Turns `ruling` into NEVER if the ceiling or a policy forbids the grants and hosts of `delta`. */
struct ruling rule_on_expansion(struct arena *arena, const struct plan *plan, struct ruling ruling,
                                const struct delta *delta);
