/* The lines that `task` ends with. */
#pragma once

#include "client/tries.h"

/* `shown` is the one of the order's `attempts` that counts. */
void task_summary_print(const struct task_order *order, const struct attempt *attempts,
                        const struct attempt *shown, bool applied);
