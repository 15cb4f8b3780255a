#include "job/helper.h"

#include "base/arena.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

/* A helper gets only what the loader, the resolver and the search for git read, and so no key. */
static struct strings helper_environment(struct arena *arena)
{
    static const char *const names[] = {"LD_LIBRARY_PATH", "LOCALDOMAIN", "PATH", "RES_OPTIONS"};
    struct strings env = {0};
    for (size_t i = 0; i < COUNT(names); i++)
        if (getenv(names[i]))
            environment_set(arena, &env, names[i], getenv(names[i]));
    return env;
}

/* Returns 0 or an errno. A dup2 onto the same number keeps a descriptor open across exec. */
static int plan_descriptors(posix_spawn_file_actions_t *actions, int stdin_fd, const int *kept,
                            size_t kept_count)
{
    int code = posix_spawn_file_actions_adddup2(actions, stdin_fd, STDIN_FILENO);
    if (!code)
        code = posix_spawn_file_actions_addopen(actions, STDOUT_FILENO, "/dev/null", O_RDWR, 0);
    for (size_t i = 0; i < kept_count && !code; i++)
        if (kept[i] >= 0)
            code = posix_spawn_file_actions_adddup2(actions, kept[i], kept[i]);
    return code;
}

/* A helper inherits the blocked signals, so a signal to the process group only cancels the run. */
pid_t helper_start(const char *const *argv, int stdin_fd, const int *kept, size_t kept_count,
                   struct error *error)
{
    scoped(arena) struct arena arena = {0};
    const struct strings env = helper_environment(&arena);
    char *const nothing[] = {NULL};
    pid_t pid = -1;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int code = plan_descriptors(&actions, stdin_fd, kept, kept_count);
    if (!code)
        code = posix_spawn(&pid, argv[0], &actions, NULL, (char *const *)argv,
                           env.count ? (char *const *)env.items : nothing);
    posix_spawn_file_actions_destroy(&actions);
    errno = code;
    if (code)
        return fail_system(error, "cannot start %s", argv[0]);
    return pid;
}

void helper_kill(pid_t *pid)
{
    /* Only an unreaped child is safe to signal, since a reaped one's pid may have been reused. */
    if (*pid > 0 && waitpid(*pid, NULL, WNOHANG) == 0)
        kill(*pid, SIGKILL);
    else
        *pid = 0;
}

void helper_end(pid_t *pid)
{
    helper_kill(pid);
    while (*pid && waitpid(*pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    *pid = 0;
}
