/* The rows of `show` that are about a staged run. */
#pragma once

#include "client/show_fields.h"

/* "WHAT: A, B, and 3 more". No paths make no row. */
void add_paths(struct page *page, enum tone tone, const char *what, const struct strings *paths);
/* The files in which the host's edits were merged, and those that it changed since the check. */
void add_host_edits(struct page *page, const cJSON *predicate);
void add_stage(struct page *page, const cJSON *predicate);
/* Advice for a staged run, where the usual one would speak of edits in the workspace; or NULL. */
const char *stage_advice(const cJSON *predicate);
/* The command with which the agent takes up a run that ended for `reason`, or NULL. */
const char *follow_up_command(struct page *page, const cJSON *predicate, const char *reason,
                              bool conflicts);
/* The command that starts again a task whose agent never started. */
const char *retry_command(struct page *page, const cJSON *predicate);
