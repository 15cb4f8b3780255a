/* A schema's regular expressions: PCRE2, set to read them as ECMAScript does, in bounded time. */
#pragma once

#include "base/error.h"

#include <stdbool.h>

struct pattern;

/* The work that one validation may do, shared by all its parts. */
struct budget {
    size_t steps_left;
    double deadline; /* by clock_seconds, for what steps do not measure */
};

static inline void budget_spend(struct budget *budget, size_t steps)
{
    budget->steps_left -= steps < budget->steps_left ? steps : budget->steps_left;
}

/* NULL with an error. */
struct pattern *pattern_compile(const char *text, struct error *error);
/* In bytes of memory. */
size_t pattern_size(const struct pattern *pattern);
void pattern_release(struct pattern **pattern);
/* Looks anywhere in the text. A search that is given up uses up the budget. */
bool pattern_matches(const struct pattern *pattern, const char *text, struct budget *budget);
