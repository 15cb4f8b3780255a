/* Ends a job if the host replaces a protected path, since a mount covers only the old inode. */
#pragma once

#include "job/supervisor.h"
#include "plan/plan.h"

/* Notes what is now at each of the plan's watched paths. NULL if there is nothing to watch. */
const struct path_watch *path_watch_new(struct arena *arena, const struct plan *plan);
/* With `prepared_may_go`, it is no fault if a file in `plan->prepared` has been removed again. */
void path_watch_check(const struct path_watch *watch, struct supervisor *supervisor,
                      bool prepared_may_go);
