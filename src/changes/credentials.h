/*
 * Hides the user's untracked credentials, such as `.env`, from a run that can send files to a
 * model's provider. They are found by name, in the workspace and in other granted projects.
 */
#pragma once

#include "plan/plan.h"

struct credentials {
    struct strings all;      /* absolute and sorted */
    struct strings withheld; /* those left out of a staged run's copy; relative */
};

/* Call after plan_boundary. Denies the files, and mounts over those that no copy leaves out. */
int credentials_hide(struct plan *plan, struct credentials *found, struct error *error);
