/* Opens the mounts' sources, checks that they are as planned, and adds their Landlock rules. */
#include "base/file.h"
#include "sandbox/init.h"

#include <fcntl.h>
#include <sys/stat.h>

const char *const device_paths[] = {"/dev/null",    "/dev/zero", "/dev/full", "/dev/random",
                                    "/dev/urandom", "/dev/tty",  NULL};

static bool is_as_planned(const struct mount *mount, const struct stat *status)
{
    if ((status->st_mode & S_IFMT) != mount->type)
        return false;
    /* A file that may come and go is granted by its name, so its inode is not compared. */
    return !mount->inode || (mount->skippable && mount->type == S_IFREG) ||
           (status->st_ino == mount->inode && status->st_dev == mount->device);
}

int source_open(struct init *init, const struct mount *mount, struct stat *status,
                struct error *error)
{
    scoped(fd) int fd = open_no_links(AT_FDCWD, mount->source, O_PATH | O_NOFOLLOW, 0);
    if (fd < 0 ? errno != ENOENT && errno != ENOTDIR && errno != ELOOP : fstat(fd, status) < 0)
        return fail_errno(error, errno == EACCES ? REASON_PATH_MISSING : REASON_LAUNCHER_ERROR,
                          "cannot open %s", mount->source);
    if (fd >= 0 && is_as_planned(mount, status))
        return fd_take(&fd);
    mount_skip(init, mount, error);
    return -1;
}

int mount_skip(const struct init *init, const struct mount *mount, struct error *error)
{
    if (!mount->skippable && !init->spec->lenient)
        return fail(error, REASON_PATH_MISSING,
                    "%s was removed or replaced during the launch; try again", mount->path);
    struct sandbox_report report = {.kind = SANDBOX_SKIPPED,
                                    .value = (int)(mount - init->spec->mounts->items)};
    if (channel_send(init->channel, &report) < 0)
        return fail_system(error, "cannot report from the sandbox");
    error->reason = REASON_NONE;
    return 0;
}

static int allow(const struct init *init, int fd, uint64_t rights, const char *path,
                 struct error *error)
{
    if (ruleset_allow(&init->ruleset, fd, rights) == 0)
        return 0;
    return fail_errno(error, REASON_ENFORCEMENT_UNAVAILABLE, "cannot add a Landlock rule for %s",
                      path);
}

int rule_add(const struct init *init, int fd, const struct mount *mount, struct error *error)
{
    uint64_t rights = mount->writable ? RIGHTS_WRITE : RIGHTS_READ;
    if (mount->kind == MOUNT_FOLDER)
        rights = RIGHT_READ_DIR;
    if (mount->type != S_IFDIR)
        rights &= RIGHTS_OF_FILES;
    if (mount->connects)
        rights |= RIGHT_RESOLVE_UNIX;
    return mount->type == S_IFLNK ? 0 : allow(init, fd, rights, mount->path, error);
}

/* Lets the command open /dev/stdin, with no more access than the descriptor has. */
int rules_for_streams(const struct init *init, struct error *error)
{
    const int fds[] = {init->streams[STDIN_FILENO], init->terminal};
    for (size_t i = 0; i < COUNT(fds) && fds[i] >= 0; i++) {
        struct stat status;
        const int flags = fcntl(fds[i], F_GETFL);
        if (flags < 0 || fstat(fds[i], &status) < 0)
            return fail_system(error, "cannot look at stdin");
        if (S_ISDIR(status.st_mode) || (flags & O_PATH))
            return fail(error, REASON_INVALID_CONTRACT,
                        "stdin is a folder or a bare path, which would lead out of the sandbox; "
                        "give a file or a pipe");
        uint64_t rights = (flags & O_ACCMODE) == O_WRONLY ? 0 : RIGHT_READ_FILE;
        if (S_ISCHR(status.st_mode) && (flags & O_ACCMODE) == O_RDWR)
            rights = RIGHTS_OF_FILES;
        /* EBADFD: pipes, sockets and memory files, which Landlock does not govern. */
        if (rights && allow(init, fds[i], rights, "stdin", error) < 0 && errno != EBADFD)
            return -1;
    }
    return 0;
}

static int allow_path(const struct init *init, const struct mount *mount, struct error *error)
{
    scoped(fd) int fd = open(mount->path, O_PATH | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ? 0 : fail_system(error, "cannot open %s", mount->path);
    return rule_add(init, fd, mount, error);
}

static int rules_for_devices(const struct init *init, struct error *error)
{
    for (const char *const *path = device_paths; *path; path++)
        if (allow_path(init, &(struct mount){.path = *path, .writable = true}, error) < 0)
            return -1;
    return 0;
}

static int allow_in_place(struct init *init, const struct mount *mount, struct error *error)
{
    struct stat status;
    if (mount->kind == MOUNT_BIND) {
        scoped(fd) int fd = source_open(init, mount, &status, error);
        if (fd < 0)
            return error->reason ? -1 : 0;
        return rule_add(init, fd, mount, error);
    }
    if (mount->kind == MOUNT_DEV)
        return rules_for_devices(init, error);
    return mount->kind == MOUNT_LINK ? 0 : allow_path(init, mount, error);
}

int rules_in_place(struct init *init, struct error *error)
{
    list_each (mount, init->spec->mounts)
        if (allow_in_place(init, mount, error) < 0)
            return -1;
    return 0;
}
