/* `verify --commits`: the gate for a range of commits. */
#pragma once

#include "base/digest.h"
#include "client/receipts.h"

/* The exit codes of `verify`. Over several receipts or commits the highest wins. */
enum trust {
    TRUST_SUCCEEDED,
    TRUST_AUTHENTIC,
    TRUST_NONE,
};

struct expectation {
    struct public_keys keys;
    const char *contract; /* NULL if any will do */
    struct digest contract_digest;
    struct strings kinds; /* the weaker ones that are accepted */
    const char *check;    /* the command that must have passed, or NULL */
    bool allows_rebased;
};

/*
 * Why an authentic run falls short, or NULL. `check` is the digest of the command that passed, or
 * NULL.
 */
const char *expectation_fault(struct arena *arena, const struct expectation *expectation,
                              const cJSON *predicate, const char *kind, const char *check);
/* Prints a line for each commit in the current directory's repository. */
enum trust verify_commits(struct arena *arena, const char *range,
                          const struct expectation *expectation);
