/* A receipt, written for people. */
#pragma once

#include "base/json.h"

struct summary {
    const cJSON *predicate; /* of any shape: what is missing or mistyped is left out */
    const char *path;
    const char *signer; /* the key that the signature holds for; NULL if it could not be checked */
    const char *runs;   /* these two directories are not named in Markdown; each may be NULL */
    const char *home;
    bool colour;
    bool markdown;
};

/* The only control characters that it appends are its own newlines and colours. */
void summary_render(const struct summary *summary, struct buffer *out);

/* What to do next. NULL after a success, and for a reason that this version does not know. */
const char *advice_find(const char *outcome, const char *reason);

/* Whether stdout is a terminal that should get colours. */
bool wants_colour(void);
