#include "job/internal.h"

#include "job/job.h"

#include <math.h>

enum {
    KEPT_BYTES = 1024 * 1024
};

static void keep_start(void *owner, const char *bytes, size_t size)
{
    struct buffer *kept = owner;
    if (kept->size < KEPT_BYTES)
        buffer_append(kept, bytes, size);
}

int internal_job_run(struct supervisor *supervisor, const struct plan *plan,
                     const struct internal_job *job, struct buffer *err, struct error *error)
{
    struct job_spec spec = job_spec_of(plan);
    spec.sandbox.lenient = true;
    spec.sandbox.tmp_bytes = spec.sandbox.processes = INFINITY;
    spec.sandbox.mounts = &job->mounts;
    spec.sandbox.program = job->argv.items[0];
    spec.sandbox.argv = &job->argv;
    spec.sandbox.env = &job->env;
    spec.sandbox.cwd = job->cwd;
    spec.out = (struct sink){.fd = -1};
    spec.err = (struct sink){-1, keep_start, err};
    spec.internal_seconds = job->wall_seconds;
    struct job_result result;
    return job_run(supervisor, &spec, &result, error) < 0 ? -1 : exit_status(&result.exit);
}
