/* What a call has cost so far, and the most that it can. Pure functions. */
#pragma once

#include "network/confined/gateway/admit.h"

struct amount {
    uint64_t tokens;
    double dollars;
};

struct bill_line {
    const char *model;
    struct counted_usage usage;
    struct premium premium;
};

/* Its names belong to the meter and the admission. */
struct bill {
    struct bill_line lines[2]; /* for the model, and for one that its tools ran */
    struct amount uncounted;   /* the most that the rest of the reply can add */
    bool unbounded;            /* the provider may run the model many times, so that is a guess */
};

struct bill bill_for(const struct admission *admission, size_t body_size,
                     const struct meter *meter);
void counted_usage_add(struct counted_usage *sum, const struct counted_usage *more);
