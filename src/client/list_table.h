/* The table that `list` prints. It fits a terminal by cutting and dropping columns. */
#pragma once

#include "client/show_fields.h"

/* Set the first two members, and zero the rest. */
struct run_table {
    struct page *page;
    const char *home;
    struct LIST(struct run_row *) rows;
    uint64_t succeeded;
    uint64_t milliseconds;
    double dollars;
    uint64_t unpriced; /* the runs that spent tokens at no known price */
};

/* Takes what history_read gave. */
void run_table_add(struct run_table *table, const cJSON *summary);
void run_table_write(const struct run_table *table);
