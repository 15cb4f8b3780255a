/*
 * Runs a command of tallybox's own, such as git, for the worker. It gets a fresh sandbox with no
 * network, and a deadline in place of the contract's limits.
 */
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
 * Gives the job's exit status as a shell reports it, or -1 if it could not start. `err` gets the
 * first MiB of its stderr. After a signal from the caller, the job has `grace_seconds` to finish.
 */
int internal_job_run(struct supervisor *supervisor, const struct plan *plan,
                     const struct internal_job *job, struct buffer *err, struct error *error);
