/* The sections of `show` on commands and denials. */
#pragma once

#include "client/show_fields.h"

void add_commands(struct page *page, const cJSON *predicate);
void add_denials(struct page *page, const cJSON *predicate);
