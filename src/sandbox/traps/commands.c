/*
 * The caller of an exec can change its arguments after they were read. So it is traced through the
 * call, and read when the kernel stops the new program before its first instruction.
 */
#include "sandbox/traps/commands.h"

#include "base/file.h"
#include "base/text.h"
#include "sandbox/traps.h"
#include "sandbox/traps/records.h"
#include "sandbox/traps/running.h"

#include <linux/openat2.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
    ARGUMENTS_BYTES_MAX = RECORD_BYTES_MAX - 4 * PATH_MAX,
    PROC_PATH_SIZE = 64,
};

static struct {
    struct arena arena;
    int exits_fd;
    bool stays_traced;
    uint64_t count;
    struct LIST(pid_t) followed;      /* threads that are traced for one exec */
    struct LIST(struct call) waiting; /* calls that wait for a followed thread of their process */
} commands = {.exits_fd = -1};

static long trace(enum __ptrace_request request, pid_t thread, long data)
{
    return syscall(SYS_ptrace, request, thread, 0L, data);
}

static void append_link(struct buffer *texts, pid_t pid, const char *name)
{
    char path[PROC_PATH_SIZE];
    (void)snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    const ssize_t length = readlink(path, buffer_reserve(texts, PATH_MAX), PATH_MAX);
    buffer_commit(texts, length < 0 ? 0 : (size_t)length);
    buffer_append(texts, "", 1);
}

static void record(pid_t pid, const struct buffer *texts, bool confirmed, bool stays_traced)
{
    /* Exits come first, so that an ended process is not taken for a new one with its id. */
    running_collect();
    const struct running *known = running_find(pid);
    commands.count++;
    const struct record started = {RECORD_COMMAND,
                                   .process = known ? known->process : commands.count,
                                   .starter = running_number_of(pid),
                                   .value = confirmed,
                                   .texts = texts->data,
                                   .size = texts->size};
    records_add(started);
    running_add(pid, started.process, stays_traced);
}

static void record_started(pid_t pid)
{
    char path[PROC_PATH_SIZE];
    scoped(buffer) struct buffer texts = {0};
    (void)snprintf(path, sizeof path, "/proc/%d/cmdline", pid);
    append_link(&texts, pid, "exe");
    append_link(&texts, pid, "cwd");
    const size_t before = texts.size;
    const bool read = file_read(path, ARGUMENTS_BYTES_MAX, &texts) == 0 && texts.size > before;
    if (!read)
        texts.size = before;
    /* A process that is no longer stopped was killed, and has run nothing. */
    unsigned long ignored;
    if ((read && texts.data[0]) || trace(PTRACE_GETEVENTMSG, pid, (long)&ignored) == 0)
        record(pid, &texts, read && texts.data[0], commands.stays_traced);
}

/* Looks in the caller's root, which may be a chroot. /proc/self there would mean this process. */
static bool is_absent(const struct call *call, const char *path)
{
    if (path[0] != '/' || text_starts(path, "/proc/") || text_starts(path, "/dev/") ||
        strstr(path, " (deleted)"))
        return false;
    char root[PROC_PATH_SIZE];
    (void)snprintf(root, sizeof root, "/proc/%d/root", call->thread);
    const struct open_how how = {.flags = O_PATH | O_NOFOLLOW | O_CLOEXEC,
                                 .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    scoped(fd) int root_fd = open(root, O_PATH | O_CLOEXEC);
    scoped(fd) int fd = (int)syscall(SYS_openat2, root_fd, path, &how, sizeof how);
    return fd < 0 && errno == ENOENT;
}

/*
 * Records an exec's arguments as the caller passed them, which it could still change. This is for a
 * thread that cannot be traced, as under a debugger.
 */
static void record_asked(struct call *call)
{
    const bool at = call->data.nr == SYS_execveat;
    const __u64 *arguments = call->data.args + at;
    scoped(buffer) struct buffer path = {0};
    scoped(buffer) struct buffer texts = {0};
    if (!call_read_path(call, at ? (int)call->data.args[0] : AT_FDCWD, arguments[0], &path) ||
        !call_path_absolute(path.data, &texts))
        texts.size = 0;
    /* An exec of an absent file is failed here, so that no unrecorded exec can have run. */
    if (texts.size && is_absent(call, texts.data)) {
        call_answer(call, ENOENT);
        return;
    }
    buffer_append(&texts, "", 1);
    append_link(&texts, call->thread, "cwd");

    size_t whole = texts.size;
    uint64_t word;
    for (uint64_t place = arguments[1];
         call_read(call, place, &word, sizeof word) && word &&
         call_read_text(call, word, ARGUMENTS_BYTES_MAX - whole, &texts);
         place += sizeof word)
        whole = texts.size;
    texts.size = whole;
    record(running_pid_of(call->thread), &texts, false, false);
}

static bool is_kept_traced(pid_t thread)
{
    const struct running *running = running_find(thread);
    return running && running->pidfd < 0;
}

static void forget(pid_t thread)
{
    for (size_t i = commands.followed.count; i-- > 0;)
        if (commands.followed.items[i] == thread)
            commands.followed.items[i] = commands.followed.items[--commands.followed.count];
}

/*
 * An exec holds a lock until the tracer has reaped the other threads, and attaching waits for that
 * lock. So only one thread of a process is followed at a time.
 */
static bool has_followed_sibling(pid_t thread)
{
    list_each (other, &commands.followed) {
        char path[PROC_PATH_SIZE];
        (void)snprintf(path, sizeof path, "/proc/%d/task/%d", thread, *other);
        if (*other != thread && access(path, F_OK) == 0 && trace(PTRACE_INTERRUPT, *other, 0) == 0)
            return true;
    }
    return false;
}

/* Whether the file is absent, as in most tries of a PATH search. Those need not be traced. */
static bool misses(const struct call *call)
{
    scoped(buffer) struct buffer path = {0};
    if (call->data.nr != SYS_execve || !call_read_text(call, call->data.args[0], PATH_MAX, &path))
        return false;
    /* This look is quicker. If the caller's root lacks the file after all, the exec just fails. */
    return path.data[0] == '/' && access(path.data, F_OK) < 0 && is_absent(call, path.data);
}

static void handle(struct call *call)
{
    const pid_t thread = call->thread;
    if (is_kept_traced(thread))
        return;
    if (misses(call)) {
        call_answer(call, ENOENT);
        return;
    }
    if (has_followed_sibling(thread)) {
        list_add(&commands.arena, &commands.waiting, *call);
        call->taken = true;
        return;
    }
    /* The interrupt succeeds for a thread that is still traced from an exec that failed. */
    if (trace(PTRACE_SEIZE, thread, PTRACE_O_TRACEEXEC) < 0 &&
        trace(PTRACE_INTERRUPT, thread, 0) < 0) {
        if (errno == ESRCH && call_waits(call))
            record_asked(call);
        return;
    }
    forget(thread);
    list_add(&commands.arena, &commands.followed, thread);
    /*
     * The thread must stop even if the exec fails. Interrupted any earlier, old kernels would
     * restart the call.
     */
    call_continue(call);
    trace(PTRACE_INTERRUPT, thread, 0);
}

static void retry_waiting(void)
{
    const size_t count = commands.waiting.count;
    commands.waiting.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct call call = commands.waiting.items[i];
        if (!call_waits(&call))
            continue;
        call.taken = false;
        handle(&call);
        if (!call.taken)
            call_continue(&call);
    }
}

/* True unless the process has stopped for job control, or was not traced at all. */
static bool resume(pid_t pid, int status)
{
    const int event = status >> 16;
    const int signal = event ? 0 : WSTOPSIG(status);
    const bool job_stop = event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP;
    const enum __ptrace_request request = !is_kept_traced(pid) ? PTRACE_DETACH
                                          : job_stop           ? PTRACE_LISTEN
                                                               : PTRACE_CONT;
    return (trace(request, pid, signal) == 0 || event) && !job_stop;
}

bool commands_waited(pid_t pid, int status)
{
    if (commands.exits_fd < 0)
        return false;
    unsigned long thread = (unsigned long)pid;
    if (status >> 16 == PTRACE_EVENT_EXEC) {
        /* A thread that execs takes over its process's id, so ask for its old one. */
        trace(PTRACE_GETEVENTMSG, pid, (long)&thread);
        record_started(pid);
    }
    const bool hidden = WIFSTOPPED(status) && resume(pid, status);
    if (!WIFSTOPPED(status) && is_kept_traced(pid))
        running_end(running_find(pid), status);
    forget((pid_t)thread);
    retry_waiting();
    return hidden;
}

int commands_exits_fd(void)
{
    return commands.exits_fd;
}

static int open_trap(const char *exits)
{
    commands.stays_traced = text_equal(exits, EXITS_BY_TRACING);
    commands.exits_fd = running_open(text_equal(exits, EXITS_BY_PIDFD));
    return commands.exits_fd < 0 ? -1 : 0;
}

static const struct call_match *match(size_t index)
{
    static const struct call_match calls[] = {{.number = SYS_execve}, {.number = SYS_execveat}};
    return index < COUNT(calls) ? &calls[index] : NULL;
}

const struct handler commands_handler = {match, open_trap, handle};
