/* What the first process gives up, for itself and for all that it starts. */
#include "sandbox/diagnosis.h"
#include "sandbox/filter.h"
#include "sandbox/init.h"

#include <linux/capability.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum {
    TASKS_SPARE = 4096
};

/* The limit is sampled. This bounds a fork bomb between samples, with room for threads. */
static int bound_tasks(double processes, struct error *error)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NPROC, &limit) < 0)
        return fail_system(error, "cannot read the process limit");
    const double most = 2 * processes + TASKS_SPARE;
    if (most >= (double)limit.rlim_cur)
        return 0;
    limit.rlim_cur = limit.rlim_max = (rlim_t)most;
    return setrlimit(RLIMIT_NPROC, &limit) < 0 ? fail_system(error, "cannot limit processes") : 0;
}

static int drop_capabilities(struct error *error)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    const struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    /* With no_new_privs nothing is regained, so EPERM for the bounding set does no harm. */
    for (unsigned long capability = 0; prctl(PR_CAPBSET_DROP, capability) == 0;)
        capability++;
    if ((errno != EINVAL && errno != EPERM) || syscall(SYS_capset, &header, none) < 0)
        return fail_system(error, "cannot drop capabilities");
    return 0;
}

int privileges_drop(const struct sandbox_spec *spec, struct error *error)
{
    const struct sock_fprog program = {filter_length, (struct sock_filter *)filter_instructions};
    if ((spec->kind == KIND_MANAGED && bound_tasks(spec->processes, error) < 0) ||
        drop_capabilities(error) < 0)
        return -1;
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program) < 0)
        return diagnose(STAGE_SECCOMP, "load the seccomp filter", error);
    return 0;
}
