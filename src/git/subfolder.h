/*
 * Lets git work in a workspace that lies below a repository's root, where the boundary hides that
 * root.
 */
#pragma once

#include "git/repository.h"
#include "plan/plan.h"

/*
 * Whether git may work there. It lets the run read all of the repository's file names and commit
 * messages. If not, or if the repository would need more grants, the run goes without git.
 */
bool git_subfolder_admits(struct plan *plan, const struct git_reader *reader,
                          const struct git_layout *layout);
/* Makes the private directory a sparse checkout of what the boundary shows. */
void git_subfolder_narrow(struct plan *plan, struct git_repository *repository);
