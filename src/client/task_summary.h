/* The rows that `task` ends with. */
#pragma once

#include "client/branch.h"
#include "client/tries.h"

struct task_ending {
    const struct task_order *order;
    const struct attempt *attempts;
    const struct attempt *shown; /* the one that counts */
    bool applied;
    struct error landing;        /* why a try that passed did not land; otherwise its reason is 0 */
    struct strings merged;       /* with the host's edits, by that landing */
    struct strings conflicts;    /* the files in which that landing could not merge them */
    struct branch_result commit; /* for --branch; all zero if there is none */
    uint64_t milliseconds;
};

/* Appends nothing after a refusal, which the launcher has explained. */
void task_summary_write(const struct task_ending *ending, struct buffer *out);
