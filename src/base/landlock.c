#include "base/landlock.h"

#include "base/scoped.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum {
    SCOPE_ABSTRACT_SOCKETS = 1 << 0,
    SCOPE_SIGNALS = 1 << 1
};

/* An older kernel accepts the longer structure while the fields it lacks are zero. */
struct attributes {
    uint64_t handled_fs;
    uint64_t handled_net;
    uint64_t scopes;
};

static int create(const struct attributes *attributes)
{
    return (int)syscall(SYS_landlock_create_ruleset, attributes, sizeof *attributes, 0);
}

int landlock_abi(void)
{
    return (int)syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

int ruleset_open(struct ruleset *ruleset)
{
    const int abi = landlock_abi();
    if (abi < LANDLOCK_ABI_REQUIRED) {
        errno = abi < 0 ? errno : EOPNOTSUPP;
        return -1;
    }
    uint64_t newest = RIGHT_REFER;
    if (abi >= LANDLOCK_ABI_TRUNCATE)
        newest = RIGHT_TRUNCATE;
    if (abi >= LANDLOCK_ABI_DEVICE_IOCTL)
        newest = RIGHT_DEVICE_IOCTL;
    if (abi >= LANDLOCK_ABI_RESOLVE_UNIX)
        newest = RIGHT_RESOLVE_UNIX;
    const struct attributes attributes = {
        2 * newest - 1, 0, abi >= LANDLOCK_ABI_SCOPES ? SCOPE_ABSTRACT_SOCKETS | SCOPE_SIGNALS : 0};
    const int fd = create(&attributes);
    if (fd < 0)
        return -1;
    *ruleset = (struct ruleset){fd, abi, attributes.handled_fs};
    return 0;
}

int ruleset_allow(const struct ruleset *ruleset, int path_fd, uint64_t rights)
{
    const struct landlock_path_beneath_attr rule = {rights & ruleset->handled, path_fd};
    return (int)syscall(SYS_landlock_add_rule, ruleset->fd, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

int ruleset_allow_path(const struct ruleset *ruleset, const char *path, uint64_t rights)
{
    scoped(fd) int fd = open(path, O_PATH | O_CLOEXEC);
    if (fd < 0 || ruleset_allow(ruleset, fd, rights) == 0)
        return 0;
    return errno == EINVAL ? ruleset_allow(ruleset, fd, rights & RIGHTS_OF_FILES) : -1;
}

int ruleset_enforce(const struct ruleset *ruleset)
{
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return -1;
    return (int)syscall(SYS_landlock_restrict_self, ruleset->fd, 0);
}

void ruleset_release(struct ruleset *ruleset)
{
    fd_release(&ruleset->fd);
}

int landlock_scope_signals(void)
{
    /* Any ruleset forbids moves between directories unless a rule allows them. */
    const struct attributes attributes = {RIGHT_REFER, 0, SCOPE_SIGNALS};
    scoped(ruleset) struct ruleset ruleset = {.fd = create(&attributes), .handled = RIGHT_REFER};
    scoped(fd) int root_fd = open("/", O_PATH | O_CLOEXEC);
    if (ruleset.fd < 0 || root_fd < 0 || ruleset_allow(&ruleset, root_fd, RIGHT_REFER) < 0)
        return -1;
    return ruleset_enforce(&ruleset);
}
