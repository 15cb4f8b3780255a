/* The rows about a run's check, its rounds and its set-up, for `show` and the end of `task`. */
#pragma once

#include "client/show_fields.h"

void add_check(struct page *page, const cJSON *predicate);
void add_setup(struct page *page, const cJSON *predicate);
/* What each round's check found, and what the round cost. One round alone gets no row. */
void add_rounds(struct page *page, const cJSON *predicate);
