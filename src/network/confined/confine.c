#include "network/confined/confine.h"

#include "base/landlock.h"
#include "base/text.h"

#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

/* clang-format off */
static const char *const readable[] = {
    /* Libraries that the resolver and TLS load late. */
    "/usr/lib", "/usr/lib64", "/lib", "/lib64", "/nix/store", "/gnu/store", "/etc/ld.so.cache",
    /* Name resolution. resolv.conf is often a symlink into one of these directories. */
    "/etc/hosts", "/etc/host.conf", "/etc/resolv.conf", "/etc/nsswitch.conf", "/etc/gai.conf",
    "/run/systemd/resolve", "/run/resolvconf", "/run/NetworkManager/resolv.conf",
    /* Certificate authorities. */
    "/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/ca-bundle.pem", "/etc/pki/tls/certs",
    "/etc/pki/ca-trust", "/etc/ca-certificates", "/etc/crypto-policies", "/var/lib/ca-certificates",
    "/usr/share/ca-certificates", "/usr/local/share/ca-certificates", "/usr/share/crypto-policies",
};

/* A name that this architecture lacks is skipped. */
static const char *const allowed_calls[] = {
    "accept4", "bind", "brk", "clock_gettime", "clock_nanosleep", "close", "connect", "eventfd2",
    "exit", "exit_group", "fcntl", "fdatasync", "fstat", "ftruncate", "futex",
    "getdents64", "getegid", "geteuid", "getgid",
    "getpeername", "getpid", "getrandom", "getsockname", "getsockopt", "gettid", "gettimeofday",
    "getuid", "lseek", "madvise", "mmap", "mprotect", "mremap", "munmap", "nanosleep", "newfstatat",
    "openat", "pipe2", "poll", "ppoll", "pread64", "pwrite64", "read", "readv", "recvfrom",
    "recvmsg",
    "restart_syscall", "rseq", "rt_sigaction", "rt_sigprocmask", "rt_sigreturn",
    "sched_getaffinity", "sched_yield", "sendmmsg", "sendmsg", "sendto", "set_robust_list",
    "setsockopt", "shutdown", "sigaltstack", "splice", "stat", "statx", "sysinfo", "time", "uname",
    "write", "writev",
};
/* clang-format on */

/* Calls allowed only where `argument & mask` is `value`. */
static const struct {
    int call;
    unsigned argument;
    uint32_t mask;
    uint32_t value;
} narrowed_calls[] = {
    {SCMP_SYS(clone), 0, CLONE_THREAD, CLONE_THREAD}, {SCMP_SYS(ioctl), 1, UINT32_MAX, FIONREAD},
    {SCMP_SYS(ioctl), 1, UINT32_MAX, FIONBIO},        {SCMP_SYS(socket), 0, UINT32_MAX, AF_INET},
    {SCMP_SYS(socket), 0, UINT32_MAX, AF_INET6},      {SCMP_SYS(socket), 0, UINT32_MAX, AF_NETLINK},
    {SCMP_SYS(socketpair), 1, 0xf, SOCK_STREAM},
};

/* What is absent needs no rule. */
static void allow_reading(const struct ruleset *ruleset, int dir_fd, const char *path)
{
    struct stat status;
    scoped(fd) int fd = openat(dir_fd, path, O_PATH | O_CLOEXEC);
    if (fd >= 0 && fstat(fd, &status) == 0)
        ruleset_allow(ruleset, fd,
                      RIGHT_READ_FILE | (S_ISDIR(status.st_mode) ? RIGHT_READ_DIR : 0));
}

/* Such a directory holds mostly symlinks to certificates that lie elsewhere. */
static void allow_certificate_folders(const struct ruleset *ruleset, const char *list)
{
    scoped(arena) struct arena arena = {0};
    char *rest = arena_text(&arena, list);
    for (const char *path; (path = strsep(&rest, ":"));) {
        allow_reading(ruleset, AT_FDCWD, path);
        scoped(dir) DIR *dir = opendir(path);
        for (const struct dirent *entry; dir && (entry = readdir(dir));)
            if (entry->d_type == DT_LNK)
                allow_reading(ruleset, dirfd(dir), entry->d_name);
    }
}

static int confine_files(const struct outside *outside)
{
    scoped(ruleset) struct ruleset ruleset = {.fd = -1};
    if (ruleset_open(&ruleset) < 0)
        return -1;
    for (size_t i = 0; i < COUNT(readable); i++)
        allow_reading(&ruleset, AT_FDCWD, readable[i]);
    if (outside->ca_file)
        allow_reading(&ruleset, AT_FDCWD, outside->ca_file);
    if (outside->ca_folders)
        allow_certificate_folders(&ruleset, outside->ca_folders);
    return ruleset_enforce(&ruleset);
}

/* Returns 0 or a negative errno, as libseccomp does. */
static int load_filter(scmp_filter_ctx filter)
{
    int result = 0;
    for (size_t i = 0; i < COUNT(allowed_calls) && result == 0; i++) {
        const int call = seccomp_syscall_resolve_name(allowed_calls[i]);
        if (call >= 0)
            result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, call, 0);
    }
    for (size_t i = 0; i < COUNT(narrowed_calls) && result == 0; i++)
        result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, narrowed_calls[i].call, 1,
                                  SCMP_CMP(narrowed_calls[i].argument, SCMP_CMP_MASKED_EQ,
                                           narrowed_calls[i].mask, narrowed_calls[i].value));
    return result == 0 ? seccomp_load(filter) : result;
}

int confine(const struct outside *outside, struct error *error)
{
    if (confine_files(outside) < 0)
        return fail_system(error, "cannot confine itself with Landlock");

    /* ENOSYS makes the C library fall back from clone3, whose flags no filter can read. */
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
    const int result = filter ? load_filter(filter) : -ENOMEM;
    seccomp_release(filter);
    errno = -result;
    return result < 0 ? fail_system(error, "cannot confine itself with seccomp") : 0;
}
