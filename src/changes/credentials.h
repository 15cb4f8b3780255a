/* Keeps the user's untracked credentials from a run whose files can reach a provider. */
#pragma once

#include "plan/plan.h"

struct credentials {
    struct strings all;      /* absolute and sorted */
    struct strings withheld; /* those that a staged run's copy goes without; relative */
};

/* After plan_boundary. Finds them, denies them, and covers those that no copy can leave out. */
int credentials_hide(struct plan *plan, struct credentials *found, struct error *error);
