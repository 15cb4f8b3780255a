/* A job of tallybox's own: a fresh sandbox with no network, and a deadline in place of limits. */
#pragma once

#include "job/supervisor.h"
#include "plan/plan.h"

struct internal_job {
    struct strings argv; /* argv[0] is an absolute path that the sandbox shows */
    struct strings env;
    const char *cwd;
    struct mounts mounts; /* in place of the plan's */
    unsigned wall_seconds;
};

/*
 * A signal leaves it `grace_seconds` to finish. Gives -1 if it could not start, and else its shell
 * status. `err` gets the first MiB of its stderr.
 */
int internal_job_run(struct supervisor *supervisor, const struct plan *plan,
                     const struct internal_job *job, struct buffer *err, struct error *error);
