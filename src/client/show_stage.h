/* The rows of `show` that are about a staged run. */
#pragma once

#include "client/show_fields.h"

/* The files in which the host's edits were merged, and those that it changed since the check. */
void add_host_edits(struct page *page, const cJSON *predicate);
void add_stage(struct page *page, const cJSON *predicate);
/* Advice for a staged run, where the usual one would speak of edits in the workspace; or NULL. */
const char *stage_advice(const cJSON *predicate);
/* The command with which the agent takes up a run that it did not finish, or NULL. */
const char *follow_up_command(struct page *page, const cJSON *predicate);
