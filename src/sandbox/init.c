/* The sandbox's first process, from its birth to the start of the command. */
#include "sandbox/init.h"

#include "base/file.h"
#include "base/system.h"
#include "sandbox/diagnosis.h"

#include <net/if.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>

static int write_own(const char *path, const char *text)
{
    scoped(fd) int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd < 0 ? -1 : fd_write_all(fd, text, strlen(text));
}

/* The maps of a process that is not dumpable belong to root. */
static int map_ids(struct init *init, struct error *error)
{
    const char *uids = arena_printf(&init->arena, "%u %u 1", init->uid, init->uid);
    const char *gids = arena_printf(&init->arena, "%u %u 1", init->gid, init->gid);
    if (prctl(PR_SET_DUMPABLE, 1) < 0 || write_own("/proc/self/setgroups", "deny") < 0 ||
        write_own("/proc/self/uid_map", uids) < 0 || write_own("/proc/self/gid_map", gids) < 0 ||
        prctl(PR_SET_DUMPABLE, 0) < 0)
        return diagnose(STAGE_CAPABILITIES, "map the user into its namespace", error);
    return 0;
}

static int open_network(struct init *init, struct error *error)
{
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};
    if (unshare(CLONE_NEWNET) < 0)
        return diagnose(STAGE_CAPABILITIES, "create a network namespace", error);
    scoped(fd) int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || ioctl(fd, SIOCSIFFLAGS, &loopback) < 0)
        return diagnose(STAGE_CAPABILITIES, "bring up the sandbox's loopback", error);
    for (size_t i = 0; init->spec->listeners && i < init->spec->listeners->count; i++) {
        const struct listener *listener = &init->spec->listeners->items[i];
        const int listening = listener_open(listener);
        if (listening < 0 && !(listener->ipv6 && (errno == EAFNOSUPPORT || errno == EADDRNOTAVAIL)))
            return fail_system(error, "cannot listen on port %u inside", listener->port);
        init->ready.fds[init->ready.fd_count++] = listening;
    }
    return 0;
}

/* This process leads the session, so that the command's group is no orphan and Ctrl-Z stops it. */
static int open_terminal(struct init *init, struct error *error)
{
    const struct terminal_settings *settings = init->spec->terminal;
    const int master = open("/dev/ptmx", O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
    init->ready.fds[HANDED_TERMINAL] = master;
    if (master < 0 || unlockpt(master) < 0 ||
        (init->terminal = ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0 ||
        tcsetattr(init->terminal, TCSANOW, &settings->modes) < 0 ||
        ioctl(init->terminal, TIOCSWINSZ, &settings->size) < 0 ||
        ioctl(init->terminal, TIOCSCTTY, 0) < 0)
        return fail_system(error, "cannot make a terminal for the command");
    for (size_t i = 0; i < COUNT(init->streams); i++)
        if (init->streams[i] == USE_TERMINAL)
            init->streams[i] = init->terminal;
    return 0;
}

static int leave_caller(struct init *init, struct error *error)
{
    const int *streams = init->spec->streams;
    const int kept[] = {init->channel, streams[0], streams[1], streams[2]};
    memcpy(init->streams, streams, sizeof init->streams);
    if (close_other_fds(STDERR_FILENO + 1, kept, COUNT(kept)) < 0 || setsid() < 0)
        return fail_system(error, "cannot leave the caller's descriptors and session");
    return 0;
}

static int open_ruleset(struct init *init, struct error *error)
{
    return ruleset_open(&init->ruleset) < 0 ? diagnose(STAGE_LANDLOCK, "use Landlock", error) : 0;
}

struct root_task {
    struct init *init;
    int result;
    struct error error;
};

static void *build_root(void *argument)
{
    struct root_task *task = argument;
    if (map_ids(task->init, &task->error) == 0 && open_ruleset(task->init, &task->error) == 0)
        task->result = root_build(task->init, &task->error);
    return NULL;
}

/* Left to itself, the scheduler queues a new thread behind its parent's long system call. */
static void prefer_other_cpus(pthread_attr_t *attributes)
{
    cpu_set_t others;
    const int own = sched_getcpu();
    if (own < 0 || sched_getaffinity(0, sizeof others, &others) < 0 || CPU_COUNT(&others) < 2)
        return;
    CPU_CLR((size_t)own, &others);
    pthread_attr_setaffinity_np(attributes, sizeof others, &others);
}

/*
 * The mounts take as long as the network and the filter together, so a thread makes them
 * meanwhile. Capabilities and filters belong to a thread: it keeps its own until it ends.
 */
static int build_managed(struct init *init, struct error *error)
{
    struct root_task task = {.init = init, .result = -1};
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    prefer_other_cpus(&attributes);
    errno = pthread_create(&thread, &attributes, build_root, &task);
    if (errno)
        errno = pthread_create(&thread, NULL, build_root, &task);
    if (errno)
        return fail_system(error, "cannot start a thread");
    const bool confined = open_network(init, error) == 0 && privileges_drop(init->spec, error) == 0;
    pthread_join(thread, NULL);
    if (task.result < 0)
        *error = task.error;
    return confined ? task.result : -1;
}

static int build_boundary(struct init *init, struct error *error)
{
    const enum boundary_kind kind = init->spec->kind;
    if (kind == KIND_MANAGED && build_managed(init, error) < 0)
        return -1;
    if (kind == KIND_EXTERNAL &&
        (open_ruleset(init, error) < 0 || rules_in_place(init, error) < 0 ||
         privileges_drop(init->spec, error) < 0))
        return -1;
    if (init->spec->terminal && open_terminal(init, error) < 0)
        return -1;
    return kind == KIND_BYPASS ? 0 : rules_for_streams(init, error);
}

static int report_ready(struct init *init, struct error *error)
{
    init->ready.value = init->ruleset.abi;
    if (channel_send(init->channel, &init->ready) < 0)
        return fail_system(error, "cannot report from the sandbox");
    return 0;
}

void init_main(struct init *init)
{
    init->terminal = init->ruleset.fd = -1;
    init->ready =
        (struct report){.kind = REPORT_READY, .fd_count = HANDED_LISTENERS, .fds = {-1, -1, -1}};
    struct error error;
    struct reaper reaper;
    pid_t command = -1;
    if (leave_caller(init, &error) < 0 || build_boundary(init, &error) < 0 ||
        reaper_open(init, &reaper, &error) < 0 || report_ready(init, &error) < 0 ||
        (command = command_start(init, &error)) < 0)
        channel_fail(init->channel, &error);

    /* The command's streams must end when its own copies do. */
    const int kept[] = {init->channel, reaper.child_signals, init->terminal};
    close_other_fds(STDIN_FILENO, kept, COUNT(kept));
    reaper_run(init, &reaper, command);
}
