#include "worker/confined/confine.h"

#include "base/file.h"
#include "base/landlock.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "sandbox/diagnosis.h"
#include "sandbox/init.h"
#include "sandbox/no_sockets.h"

#include <linux/capability.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum {
    /* An overlay's whiteout is a character device, and the only one that a user can make. */
    WORKER_RIGHTS_WRITE = RIGHTS_WRITE | RIGHT_MAKE_CHAR,
};

/* The caller's other variables, a provider's key among them, are none of its business. */
static void wipe_environment(void)
{
    const char *const *kept = WORDS("GIT_", "EMAIL=", "HOME=", "PATH=", "PWD=", "XDG_CONFIG_HOME=");
    for (char **entry = environ; entry && *entry; entry++) {
        bool is_kept = false;
        for (const char *const *start = kept; *start && !is_kept; start++)
            is_kept = text_starts(*entry, *start);
        if (!is_kept)
            explicit_bzero(*entry, strlen(*entry));
    }
}

static int drop_descriptors(int socket, int kept_fd)
{
    const int kept[] = {socket, kept_fd};
    scoped(fd) int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing < 0 || dup2(nothing, STDOUT_FILENO) < 0)
        return -1;
    fd_release(&nothing);
    return close_other_fds(STDERR_FILENO + 1, kept, COUNT(kept));
}

static bool holds_any(const char *directory, const struct strings *paths)
{
    list_each (path, paths)
        if (path_within(*path, directory))
            return true;
    return false;
}

/* Whether a file that the worker must open could appear in a directory on the way to a key. */
static bool writes_beside_key(struct arena *arena, const struct worker_rights *rights)
{
    list_each (path, &rights->writable)
        if (holds_any(*path, &rights->keys) ||
            (holds_any(path_parent(arena, *path), &rights->keys) && access(*path, F_OK) < 0))
            return true;
    return false;
}

/*
 * Landlock can allow the neighbours of a key only one by one, and so none that appears later. Where
 * that matters, the keys are covered in a mount namespace of the worker's own. Root needs no user
 * namespace for that, and would lose its access to other users' files in one.
 */
static bool cover_keys(const struct strings *keys)
{
    struct init init = {.uid = geteuid(), .gid = getegid()};
    struct error ignored;
    if ((init.uid != 0 || unshare(CLONE_NEWNS) < 0) &&
        (unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0 || map_ids(&init, &ignored) < 0))
        return false;
    if (mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0)
        return false;
    list_each (key, keys) {
        struct stat status;
        if (lstat(*key, &status) == 0 &&
            (S_ISDIR(status.st_mode) ? mount("none", *key, "tmpfs", MS_RDONLY, NULL)
                                     : mount("/dev/null", *key, NULL, MS_BIND, NULL)) < 0)
            return false;
    }
    return true;
}

/* What is absent, or behind a directory that the user cannot enter, needs no rule. */
static int allow_entry(const struct ruleset *ruleset, int dir_fd, const char *name, uint64_t rights)
{
    scoped(fd) int fd = openat(dir_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || ruleset_allow(ruleset, fd, rights) == 0)
        return 0;
    return errno == EINVAL ? ruleset_allow(ruleset, fd, rights & RIGHTS_OF_FILES) : -1;
}

/* Landlock only adds rights, so a directory with something closed in it is allowed by entry. */
static int allow_around(const struct ruleset *ruleset, struct arena *arena, const char *path,
                        const struct strings *closed, uint64_t rights)
{
    if (!holds_any(path, closed))
        return allow_entry(ruleset, AT_FDCWD, path, rights);
    scoped(dir) DIR *dir = strings_contain(closed, path) ? NULL : opendir(path);
    for (const struct dirent *entry; dir && (entry = readdir(dir));) {
        if (entry->d_type == DT_LNK || text_among(entry->d_name, WORDS(".", "..")))
            continue;
        const char *below = path_join(arena, path, entry->d_name);
        if ((holds_any(below, closed)
                 ? allow_around(ruleset, arena, below, closed, rights)
                 : allow_entry(ruleset, dirfd(dir), entry->d_name, rights)) < 0)
            return -1;
    }
    return 0;
}

/* A directory on the way to a key may be one that the user can enter but not list. */
static int allow_reading(const struct ruleset *ruleset, struct arena *arena,
                         const struct plan *plan, const struct strings *closed)
{
    if (allow_entry(ruleset, AT_FDCWD, "/", RIGHT_READ_DIR) < 0 ||
        allow_around(ruleset, arena, "/", closed, RIGHTS_READ & RIGHTS_OF_FILES) < 0)
        return -1;
    list_each (key, closed) {
        const char *way = *key;
        for (; way[1]; way = path_parent(arena, way)) {
            if (access(path_parent(arena, way), R_OK) == 0 || errno != EACCES)
                continue;
            if (allow_around(ruleset, arena, way, closed, RIGHTS_READ) < 0)
                return -1;
            list_each (grant, &plan->authority.grants)
                if (allow_around(ruleset, arena, grant->path, closed, RIGHTS_READ) < 0)
                    return -1;
        }
    }
    return 0;
}

/* Root could read a key from the disk's device, so of /dev it gets only what any program needs. */
static int confine_files(struct arena *arena, const struct worker *worker)
{
    const struct worker_rights *rights = &worker->rights;
    const bool covered =
        rights->may_write && writes_beside_key(arena, rights) && cover_keys(&rights->keys);
    const struct strings keys = covered ? (struct strings){0} : rights->keys;
    struct strings closed = {0};
    list_add_all(arena, &closed, &keys);
    list_add(arena, &closed, "/dev");
    scoped(ruleset) struct ruleset ruleset = {.fd = -1};
    if (ruleset_open(&ruleset) < 0 || allow_reading(&ruleset, arena, worker->plan, &closed) < 0 ||
        allow_entry(&ruleset, AT_FDCWD, "/dev/null", RIGHT_READ_FILE | RIGHT_WRITE_FILE) < 0 ||
        allow_entry(&ruleset, AT_FDCWD, "/dev/urandom", RIGHT_READ_FILE) < 0 ||
        allow_around(&ruleset, arena, "/dev/shm", &keys, RIGHTS_READ) < 0)
        return -1;
    list_each (path, &rights->writable)
        if (rights->may_write &&
            allow_around(&ruleset, arena, *path, &keys, WORKER_RIGHTS_WRITE) < 0)
            return -1;
    return ruleset_enforce(&ruleset);
}

/* Root keeps what it takes to handle other users' files. */
static int drop_capabilities(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3];
    const uint32_t for_files = CAP_TO_MASK(CAP_CHOWN) | CAP_TO_MASK(CAP_DAC_OVERRIDE) |
                               CAP_TO_MASK(CAP_DAC_READ_SEARCH) | CAP_TO_MASK(CAP_FOWNER) |
                               CAP_TO_MASK(CAP_FSETID);
    if (syscall(SYS_capget, &header, held) < 0)
        return -1;
    const uint32_t kept = geteuid() == 0 ? held[0].effective & for_files : 0;
    const struct __user_cap_data_struct last[_LINUX_CAPABILITY_U32S_3] = {{kept, kept, 0}};
    return (int)syscall(SYS_capset, &header, last);
}

int worker_confine(const struct worker *worker, int kept_fd, struct error *error)
{
    scoped(arena) struct arena arena = {0};
    const pid_t supervisor = getppid();
    wipe_environment();
    if (drop_descriptors(worker->fd, kept_fd) < 0)
        return fail_system(error, "the worker cannot close the supervisor's descriptors");
    /* A plan can also be looked at on a host that could not run it. */
    const bool may_fail = worker->plan->context.dry_run;
    if (worker->plan->kind->confines) {
        if (confine_files(&arena, worker) < 0 &&
            !(may_fail && landlock_abi() < LANDLOCK_ABI_REQUIRED))
            return diagnose(STAGE_LANDLOCK, "use Landlock", error);
        if (drop_capabilities() < 0 || (filter_load_without_sockets() < 0 && !may_fail))
            return diagnose(STAGE_SECCOMP, "load the seccomp filter", error);
    }
    /* Last, since a new user namespace clears it. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != supervisor)
        return fail_system(error, "the worker cannot follow its supervisor");
    return 0;
}
