/* Which files of an agent's patch belong to the check that is to judge that patch. */
#pragma once

#include "changes/plan.h"

struct check_files {
    struct strings all;     /* what a second check sees as it was; relative and sorted */
    struct strings altered; /* those of them that call for such a check */
};

/* There are none where the contract has its own `pristine`. */
struct check_files check_files_find(struct arena *arena, const struct plan *plan,
                                    const struct staged_files *files);
