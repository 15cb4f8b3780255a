/* The command's own process, from the fork to the exec. */
#include "base/file.h"
#include "sandbox/diagnosis.h"
#include "sandbox/filter.h"
#include "sandbox/init.h"

#include <linux/capability.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum {
    TASKS_SPARE = 4096
};

/* A source may itself be 0, 1 or 2, but only in its own place. */
static int take_streams(const struct init *init, struct error *error)
{
    if (setpgid(0, 0) < 0 || (init->terminal >= 0 && tcsetpgrp(init->terminal, getpid()) < 0))
        return fail_system(error, "cannot give the command its own process group");
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (init->streams[fd] != fd && dup2(init->streams[fd], fd) < 0)
            return fail_system(error, "cannot give the command its streams");
    return 0;
}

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

static int confine(const struct init *init, struct error *error)
{
    const struct sock_fprog program = {filter_length, (struct sock_filter *)filter_instructions};
    if (init->spec->kind == KIND_MANAGED && bound_tasks(init->spec->processes, error) < 0)
        return -1;
    if (drop_capabilities(error) < 0)
        return -1;
    if (ruleset_enforce(&init->ruleset) < 0)
        return diagnose(STAGE_LANDLOCK, "enforce Landlock", error);
    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program) < 0)
        return diagnose(STAGE_SECCOMP, "load the seccomp filter", error);
    return 0;
}

/* The supervisor ignores and blocks signals that the command must get. */
static int reset_signals(struct error *error)
{
    static const int ignored[] = {SIGPIPE, SIGXFSZ, SIGINT,  SIGTERM, SIGHUP,
                                  SIGQUIT, SIGTSTP, SIGTTIN, SIGTTOU};
    sigset_t none;
    sigemptyset(&none);
    for (size_t i = 0; i < COUNT(ignored); i++)
        if (signal(ignored[i], SIG_DFL) == SIG_ERR)
            return fail_system(error, "cannot reset the command's signals");
    return sigprocmask(SIG_SETMASK, &none, NULL) < 0 ? fail_system(error, "cannot unblock signals")
                                                     : 0;
}

static int refuse_start(const char *program, struct error *error)
{
    const int cause = errno;
    if (cause == ENOMEM || cause == EAGAIN || cause == EMFILE || cause == ENFILE || cause == EIO)
        return fail_system(error, "cannot start %s", program);
    error_set(error, REASON_EXECUTABLE_MISSING, "cannot start %s: %s%s", program, strerror(cause),
              cause == ENOEXEC ? "; a script needs a first line such as #!/bin/sh" : "");
    error->exit_code = cause == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
    return -1;
}

static int execute(const struct sandbox_spec *spec, struct error *error)
{
    char *const *argv = (char *const *)spec->argv->items;
    char *const *env = (char *const *)spec->env->items;
    const struct executable *identity = spec->identity;
    if (!identity) {
        execve(spec->program, argv, env);
        return refuse_start(spec->program, error);
    }
    /* An interpreter opens its script by name, so only a pinned one is handed over as /dev/fd/N. */
    const bool keeps_fd = identity->is_script && identity->pinned;
    struct stat status;
    scoped(fd) int fd = open(spec->program, keeps_fd ? O_RDONLY : O_PATH | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) < 0)
        return refuse_start(spec->program, error);
    if (!stat_unchanged(&identity->status, &status))
        return fail(error, REASON_EXECUTABLE_MISMATCH,
                    "%s changed after its digest was taken; try again", spec->program);
    if (identity->is_script && !keeps_fd)
        execve(spec->program, argv, env);
    else
        execveat(fd, "", argv, env, AT_EMPTY_PATH);
    return refuse_start(spec->program, error);
}

static int become_command(const struct init *init, struct error *error)
{
    if (take_streams(init, error) < 0 ||
        (init->spec->kind != KIND_BYPASS && confine(init, error) < 0))
        return -1;
    if (chdir(init->spec->cwd) < 0)
        return fail_errno(error, REASON_PATH_MISSING, "cannot enter %s", init->spec->cwd);
    return reset_signals(error) < 0 ? -1 : execute(init->spec, error);
}

pid_t command_start(struct init *init, struct error *error)
{
    /* The first process sleeps until the exec, so the group exists before any signal is sent. */
    const pid_t pid = (pid_t)syscall(SYS_clone, CLONE_VFORK | SIGCHLD, NULL, NULL, NULL, NULL);
    if (pid == 0) {
        become_command(init, error);
        channel_fail(init->channel, error);
    }
    return pid < 0 ? fail_system(error, "cannot start a process") : pid;
}
