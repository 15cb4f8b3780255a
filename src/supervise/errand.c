#include "supervise/job.h"

enum {
    KEPT_BYTES = 1024 * 1024
};

static void keep_start(void *owner, const char *bytes, size_t size)
{
    struct buffer *kept = owner;
    if (kept && kept->size < KEPT_BYTES)
        buffer_append(kept, bytes, size);
}

int run_errand(struct run *run, const struct errand *errand, struct error *error)
{
    scoped(arena) struct arena arena = {0};
    struct mounts mounts = {0};
    list_add_all(&arena, &mounts, &run->plan->mounts);
    list_add_all(&arena, &mounts, &errand->mounts);

    struct job_spec spec = job_spec_of(run, JOB_ERRAND);
    spec.sandbox.mounts = &mounts;
    spec.sandbox.program = errand->argv.items[0];
    spec.sandbox.argv = &errand->argv;
    spec.sandbox.env = &errand->env;
    spec.sandbox.cwd = errand->cwd;
    spec.out = (struct outlet){-1, keep_start, errand->out};
    spec.err = (struct outlet){-1, keep_start, errand->err};
    spec.errand_seconds = errand->wall_seconds;
    struct job_result result;
    return job_run(run, &spec, &result, error) < 0 ? -1 : exit_status(&result.exit);
}
