#include "job/internal.h"

#include "base/path.h"
#include "job/job.h"

#include <math.h>

enum {
    KEPT_BYTES = 1024 * 1024
};

static void keep_start(void *owner, const char *bytes, size_t size)
{
    struct buffer *kept = owner;
    if (kept && kept->size < KEPT_BYTES)
        buffer_append(kept, bytes, size);
}

int internal_job_run(struct supervisor *supervisor, const struct plan *plan,
                     const struct internal_job *job, struct error *error)
{
    scoped(arena) struct arena arena = {0};
    struct mounts mounts = {0};
    list_add_all(&arena, &mounts, &plan->mounts);
    list_each (mount, &mounts)
        if (job->read_only && mount->kind == MOUNT_BIND && !path_within(mount->path, "/dev"))
            mount->writable = false;
    list_add_all(&arena, &mounts, &job->mounts);

    struct job_spec spec = job_spec_of(plan);
    spec.sandbox.lenient = true;
    spec.sandbox.tmp_bytes = spec.sandbox.processes = INFINITY;
    spec.sandbox.mounts = &mounts;
    spec.sandbox.program = job->argv.items[0];
    spec.sandbox.argv = &job->argv;
    spec.sandbox.env = &job->env;
    spec.sandbox.cwd = job->cwd;
    spec.out = (struct sink){-1, keep_start, job->out};
    spec.err = (struct sink){-1, keep_start, job->err};
    spec.internal_seconds = job->wall_seconds;
    struct job_result result;
    return job_run(supervisor, &spec, &result, error) < 0 ? -1 : exit_status(&result.exit);
}
