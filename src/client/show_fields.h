/* Reads a receipt's fields for showing, whatever their shape. */
#pragma once

#include "base/json.h"
#include "client/show_page.h"

#define each_element(element, array)                                                               \
    for (const cJSON *(element) = cJSON_IsArray(array) ? (array)->child : NULL; (element);         \
         (element) = (element)->next)

/* "unknown" and 0 where there is none. */
const char *text_of(const cJSON *object, const char *key);
uint64_t count_of(const cJSON *object, const char *key);
struct strings strings_in(struct page *page, const cJSON *array);
/* The array's strings as a shell would read them back. */
const char *words_of(struct page *page, const cJSON *array);
/* How a process ended, in words, from a `{code, signal}`. */
const char *ending_of(struct page *page, const cJSON *exit);

/* The same as words_of, but just the script of `sh -c SCRIPT`. */
const char *typed_command_of(struct page *page, const cJSON *array);
/* Such as "rejected: no_changes", from a predicate or a summary. */
const char *verdict_of(struct page *page, const cJSON *run);
bool exit_is_zero(const cJSON *exit);
/* Reads a time as receipts write it. False if there is none. */
bool time_of(const cJSON *object, const char *key, double *seconds);
/* From the `started_at` of a predicate or a summary to its `finished_at`. 0 if it lacks one. */
uint64_t elapsed_ms(const cJSON *run);
/* Adds the last lines of a set-up's or a check's output, as a terminal would have shown them. */
void add_output_rows(struct page *page, const char *output, size_t count, size_t rows_each);

/* The row of a receipt's or a proof's outcome. */
void add_verdict(struct page *page, const cJSON *predicate, bool is_verified);
/* `signer` names the key that the signature holds for, or is NULL if it could not be checked. */
void add_signer(struct page *page, const char *signer);

/* What some runs have cost together. */
struct spending {
    uint64_t tokens;
    double dollars;
    bool observed; /* of any of them */
    bool unpriced;
    bool incomplete;
};

/* Takes a run's `usage.observed`, which may be missing. */
void spending_add(struct spending *spending, const cJSON *observed);
const char *spending_text(struct page *page, const struct spending *spending);
