#include "sandbox/diagnosis.h"

#include "base/file.h"

#include <string.h>
#include <sys/prctl.h>

#define OR_EXTERNAL                                                                                \
    "; or, if something else isolates this job, use the external kind with --external-owner"

enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_DISABLED,
    OBSTACLE_APPARMOR,
    OBSTACLE_CONTAINER,
    OBSTACLE_MASKED_PROC,
    OBSTACLE_NO_LANDLOCK,
    OBSTACLE_NO_SECCOMP,
    OBSTACLE_POLICY,
};

static const struct diagnosis diagnoses[] = {
    [OBSTACLE_DISABLED] = {"user_namespaces_disabled",
                           "user namespaces are disabled on this host, or their quota is used up",
                           "as root, run `sysctl user.max_user_namespaces=15000`, and where it "
                           "exists `sysctl kernel.unprivileged_userns_clone=1`" OR_EXTERNAL},
    [OBSTACLE_APPARMOR] = {"apparmor_restriction",
                           "AppArmor restricts user namespaces here, as Ubuntu 24.04 does",
                           "as root, copy share/tallybox/apparmor/tallybox from the installation "
                           "to /etc/apparmor.d and load it with `apparmor_parser -r`, or run "
                           "`sysctl kernel.apparmor_restrict_unprivileged_userns=0`"},
    [OBSTACLE_CONTAINER] =
        {"container_seccomp",
         "a seccomp profile, such as a container's, forbids a call that the sandbox needs",
         "start the container with `--security-opt seccomp=unconfined "
         "--security-opt apparmor=unconfined --security-opt "
         "systempaths=unconfined`" OR_EXTERNAL},
    [OBSTACLE_MASKED_PROC] =
        {"proc_masked",
         "parts of /proc are masked, as in Docker, so the kernel refuses a new /proc",
         "start the container with `--security-opt systempaths=unconfined`, "
         "or in Kubernetes `procMount: Unmasked`" OR_EXTERNAL},
    [OBSTACLE_NO_LANDLOCK] = {"landlock_missing",
                              "this kernel offers no Landlock of ABI 2 or later",
                              "use Linux 6.1 or later with `landlock` in its `lsm=` boot "
                              "parameter, and a container profile that allows the landlock calls"},
    [OBSTACLE_NO_SECCOMP] = {"seccomp_missing", "this kernel refuses seccomp filters",
                             "use a kernel built with CONFIG_SECCOMP_FILTER"},
    [OBSTACLE_POLICY] = {"namespaces_forbidden",
                         "a security module or a chroot forbids the use of user namespaces",
                         "look for a denial in the kernel's audit log, and allow tallybox "
                         "namespaces and mounts" OR_EXTERNAL},
};

static bool setting_is(const char *path, const char *value)
{
    scoped(buffer) struct buffer text = {0};
    return file_read(path, 64, &text) == 0 && strcmp(buffer_text(&text), value) == 0;
}

static enum obstacle obstacle_to_permission(enum stage stage)
{
    const bool filtered = prctl(PR_GET_SECCOMP) > 0;
    if (stage == STAGE_NAMESPACES &&
        setting_is("/proc/sys/kernel/unprivileged_userns_clone", "0\n"))
        return OBSTACLE_DISABLED;
    /* AppArmor lets the namespace be made, and takes its capabilities away. */
    if (!(stage == STAGE_NAMESPACES && filtered) &&
        setting_is("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n"))
        return OBSTACLE_APPARMOR;
    if (filtered)
        return OBSTACLE_CONTAINER;
    return stage == STAGE_NAMESPACES ? OBSTACLE_DISABLED : OBSTACLE_POLICY;
}

static enum obstacle obstacle_at(enum stage stage, int cause)
{
    const bool refused = cause == EPERM || cause == EACCES;
    if (stage == STAGE_LANDLOCK)
        return refused || cause == ENOSYS || cause == EOPNOTSUPP ? OBSTACLE_NO_LANDLOCK
                                                                 : OBSTACLE_NONE;
    if (stage == STAGE_SECCOMP)
        return refused || cause == ENOSYS || cause == EINVAL ? OBSTACLE_NO_SECCOMP : OBSTACLE_NONE;
    if (stage == STAGE_PROC && cause == EPERM)
        return OBSTACLE_MASKED_PROC;
    if (stage == STAGE_NAMESPACES && (cause == ENOSPC || cause == EUSERS || cause == EINVAL))
        return OBSTACLE_DISABLED;
    return refused || cause == ENOSYS ? obstacle_to_permission(stage) : OBSTACLE_NONE;
}

int diagnose(enum stage stage, const char *what, struct error *error)
{
    const int cause = errno;
    const struct diagnosis *diagnosis = &diagnoses[obstacle_at(stage, cause)];
    if (diagnosis->name)
        return fail(error, REASON_ENFORCEMENT_UNAVAILABLE, "%s (cannot %.512s: %s). Fix: %s",
                    diagnosis->cause, what, strerror(cause), diagnosis->fix);
    const bool scarce = cause == EMFILE || cause == ENFILE || cause == ENOMEM || cause == EAGAIN;
    return fail(error, scarce ? REASON_LAUNCHER_ERROR : REASON_ENFORCEMENT_UNAVAILABLE,
                "cannot %s: %s", what, strerror(cause));
}

const struct diagnosis *diagnosis_in(const struct error *error)
{
    for (size_t i = OBSTACLE_NONE + 1; i < COUNT(diagnoses); i++)
        if (strstr(error->message, diagnoses[i].cause))
            return &diagnoses[i];
    return NULL;
}
