#include "sandbox/set_ids.h"

#include "base/file.h"
#include "base/text.h"

#include <limits.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/syscall.h>

enum {
    SET_IDS = S_ISUID | S_ISGID,
    CREATES = O_CREAT | (O_TMPFILE & ~O_DIRECTORY),
    FCHMODAT2 = 452, /* from Linux 6.6, on every architecture */
    NONE = -1,
};

/* The position of each argument in each call. */
static const struct mode_call {
    uint32_t number;
    bool is_chmod;
    int mode;
    int flags;
    int fd;
    int path;
} calls[] = {
#ifdef SYS_chmod
    {SYS_chmod, true, 1, NONE, NONE, 0},  {SYS_creat, false, 1, NONE, NONE, 0},
    {SYS_mknod, false, 1, NONE, NONE, 0}, {SYS_open, false, 2, 1, NONE, 0},
#endif
    {SYS_fchmod, true, 1, NONE, 0, NONE}, {SYS_fchmodat, true, 2, NONE, 0, 1},
    {FCHMODAT2, true, 2, 3, 0, 1},        {SYS_mknodat, false, 2, NONE, 0, 1},
    {SYS_openat, false, 3, 2, 0, 1},
};

/*
 * A first process without traps is under the command's filter. Its own chmod gets through by
 * passing this random value in three unused arguments. The command has no way to read the value.
 */
static uint32_t pass[3];

static void add_call(struct arena *arena, const struct mode_call *call, uint32_t action,
                     struct filter_rules *rules)
{
    /* An open that creates nothing may have any value for a mode. */
    const bool is_open = !call->is_chmod && call->flags != NONE;
    const struct sock_filter tests[] = {
        BPF_JUMP(BPF_JMP | BPF_JEQ, call->number, 0, 6),
        LOAD_ARGUMENT(call->mode),
        BPF_JUMP(BPF_JMP | BPF_JSET, SET_IDS, 0, 3),
        LOAD_ARGUMENT(is_open ? call->flags : call->mode),
        BPF_JUMP(BPF_JMP | BPF_JSET, is_open ? CREATES : SET_IDS, 0, 1),
        BPF_STMT(BPF_RET, action),
        LOAD(nr),
    };
    filter_add(arena, tests, COUNT(tests), rules);
}

int set_ids_add_rules(struct arena *arena, bool listens, struct filter_rules *rules)
{
    if (getrandom(pass, sizeof pass, 0) != sizeof pass)
        return -1;
    const struct sock_filter first[] = {
        LOAD(nr),
        /* openat2 has its mode in memory, out of a filter's sight. Programs fall back to openat. */
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_openat2, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_fchmodat, 0, 8),
        LOAD_ARGUMENT(3),
        BPF_JUMP(BPF_JMP | BPF_JEQ, pass[0], 0, 5),
        LOAD_ARGUMENT(4),
        BPF_JUMP(BPF_JMP | BPF_JEQ, pass[1], 0, 3),
        LOAD_ARGUMENT(5),
        BPF_JUMP(BPF_JMP | BPF_JEQ, pass[2], 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
        LOAD(nr),
    };
    struct filter_rules tests = {0};
    filter_add(arena, first, COUNT(first), &tests);
    for (const struct mode_call *call = calls; call < calls + COUNT(calls); call++)
        add_call(arena, call,
                 call->is_chmod && listens ? SECCOMP_RET_USER_NOTIF : SECCOMP_RET_ERRNO | EPERM,
                 &tests);
    filter_add_native(arena, &tests, rules);
    return 0;
}

static const struct mode_call *chmod_call(int number)
{
    for (const struct mode_call *call = calls; call < calls + COUNT(calls); call++)
        if (call->is_chmod && (int)call->number == number)
            return geteuid() == 0 ? call : NULL;
    return NULL;
}

bool set_ids_may_take(int number)
{
    return chmod_call(number);
}

/* Opens the directory that the call names. The caller's bytes are used only as a path to open. */
static int open_target(const struct mode_call *call, const struct seccomp_notif *notice)
{
    static const char self[] = "/proc/self/";
    scoped(arena) struct arena arena = {0};
    const __u64 *arguments = notice->data.args;
    const int fd = call->fd == NONE ? AT_FDCWD : (int)arguments[call->fd];
    const int flags = call->flags == NONE ? 0 : (int)arguments[call->flags];
    const char *start = fd == AT_FDCWD ? "cwd" : arena_printf(&arena, "fd/%d", fd);
    char path[PATH_MAX + 1] = "";
    if (call->path != NONE) {
        scoped(fd) int memory =
            open(arena_printf(&arena, "/proc/%u/mem", notice->pid), O_RDONLY | O_CLOEXEC);
        if (memory < 0 || pread(memory, path, PATH_MAX, (off_t)arguments[call->path]) <= 0)
            return -1;
        errno = ENOENT;
        if (!*path && !(flags & AT_EMPTY_PATH))
            return -1;
    }
    const char *rest = text_starts(path, self) ? path + strlen(self) : path;
    if (*path == '/')
        start = rest == path ? "root" : ".";
    return open(arena_printf(&arena, "/proc/%u/%s/%s", notice->pid, start, rest),
                O_PATH | O_DIRECTORY | O_CLOEXEC | (flags & AT_SYMLINK_NOFOLLOW ? O_NOFOLLOW : 0));
}

bool set_ids_answer(int listener, const struct seccomp_notif *notice)
{
    const struct mode_call *call = chmod_call(notice->data.nr);
    if (!call || !(notice->data.args[call->mode] & SET_IDS))
        return false;
    scoped(arena) struct arena arena = {0};
    scoped(fd) int fd = open_target(call, notice);
    struct seccomp_notif_resp answer = {.id = notice->id};
    if (fd < 0 || syscall(SYS_fchmodat, AT_FDCWD, arena_printf(&arena, "/proc/self/fd/%d", fd),
                          notice->data.args[call->mode], pass[0], pass[1], pass[2]) < 0)
        answer.error = errno == ENOTDIR ? -EPERM : -errno;
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
    return true;
}
