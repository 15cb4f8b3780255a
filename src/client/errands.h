/* What a run's supervisor has the client do for it: see worker/errands.h. */
#pragma once

/* `words` are the client's arguments. Gives its exit status, or -1 if they name no errand. */
int errand_run(int count, char *const *words);
