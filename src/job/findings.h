/* Collects everything that went wrong in a run, and picks the run's verdict from it. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct finding {
    struct error error;
    bool causes_failure;
};

struct findings {
    struct arena *arena;
    struct LIST(struct finding) list; /* only the first finding of each reason */
};

void findings_add(struct findings *findings, enum reason reason, const char *format, ...)
    PRINTF(3, 4);
/* REASON_NONE adds nothing. */
void findings_add_error(struct findings *findings, const struct error *error);
/* For a request that tallybox refused. This finding outranks the command's resulting failure. */
void findings_add_cause(struct findings *findings, enum reason reason, const char *format, ...)
    PRINTF(3, 4);

/* The first finding whose outcome has the highest precedence, or REASON_NONE for a success. */
const struct error *findings_verdict(const struct findings *findings);
/* Whether the verdict so far is stopped, cancelled or refused. */
bool findings_cut_short(const struct findings *findings);
