/* The rows of `show` that are about a staged run. */
#pragma once

#include "client/show_fields.h"

void add_stage(struct page *page, const cJSON *predicate);
/* Advice for a staged run, where the usual one would speak of edits in the workspace; or NULL. */
const char *stage_advice(const cJSON *predicate);
