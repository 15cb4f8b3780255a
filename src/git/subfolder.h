/* A workspace below a repository's root, where the boundary does not show that root. */
#pragma once

#include "git/repository.h"
#include "plan/plan.h"

/* Whether git should work there, which lets the run read the whole repository's names and messages.
 */
bool git_subfolder_admits(struct plan *plan, const struct git_reader *reader,
                          const struct git_layout *layout);
/* Makes the private directory a sparse checkout of what the boundary shows. */
void git_subfolder_narrow(struct plan *plan, struct git_repository *repository);
