/* The sandbox's first process, from its birth to the start of the command. */
#include "sandbox/init.h"

#include "base/cpus.h"
#include "base/file.h"
#include "base/system.h"
#include "sandbox/diagnosis.h"
#include "sandbox/refusals.h"

#include <fcntl.h>
#include <sched.h>
#include <semaphore.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>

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

static int leave_caller(const struct init *init, struct error *error)
{
    if (close_other_fds(STDERR_FILENO + 1, &init->channel, 1) < 0 || setsid() < 0)
        return fail_system(error, "cannot leave the caller's descriptors and session");
    return 0;
}

/*
 * When memory runs out, the kernel then takes the run's processes before any other. A process that
 * is not dumpable cannot open its own setting. Where /proc forbids it, the run is no worse off.
 */
static int go_first_without_memory(struct error *error)
{
    if (prctl(PR_SET_DUMPABLE, 1) == 0)
        (void)file_write_setting("/proc/self/oom_score_adj", "1000");
    return prctl(PR_SET_DUMPABLE, 0) < 0 ? fail_system(error, "cannot hide the first process") : 0;
}

static int await_spec(struct init *init, struct error *error)
{
    if (spec_receive(init, error) < 0)
        return -1;
    return traps_wanted(&init->spec->traps) ? handover_open(init, error) : 0;
}

/* With traps, this process and the command need different filters, and load them after the fork. */
static int confine_tree(struct init *init, struct error *error)
{
    return traps_wanted(&init->spec->traps) ? 0 : privileges_drop(init, error);
}

static int open_ruleset(struct init *init, struct error *error)
{
    return ruleset_open(&init->ruleset) < 0 ? diagnose(STAGE_LANDLOCK, "use Landlock", error) : 0;
}

struct root_task {
    struct init *init;
    sem_t has_spec; /* posted when the spec has come, or receiving it has failed */
    pthread_mutex_t lock;
    bool opened;
    int result;
    struct error error;
};

/* Both threads call this, and the one that is free first does the work. */
static void open_root_once(struct root_task *task)
{
    pthread_mutex_lock(&task->lock);
    if (!task->opened)
        task->result = root_open(task->init, &task->error);
    task->opened = true;
    pthread_mutex_unlock(&task->lock);
}

static void *build_root(void *argument)
{
    struct root_task *task = argument;
    struct error error;
    const int received = await_spec(task->init, &error);
    sem_post(&task->has_spec);
    open_root_once(task);
    if (received < 0) {
        task->result = received;
        task->error = error;
    } else if (task->result == 0) {
        task->result = root_build(task->init, &task->error);
    }
    return NULL;
}

/* False if no spec came. Planning is slow in a repository, so the root is opened while waiting. */
static bool wait_for_spec(struct root_task *task)
{
    if (sem_trywait(&task->has_spec) < 0) {
        open_root_once(task);
        TEMP_FAILURE_RETRY(sem_wait(&task->has_spec));
    }
    return task->init->spec;
}

/* The cgroup namespace comes last, since the supervisor may have moved this process meanwhile. */
static int complete_namespaces(struct init *init, struct error *error)
{
    if (unshare(CLONE_NEWCGROUP) < 0)
        return diagnose(STAGE_CAPABILITIES, "create a cgroup namespace", error);
    return namespace_open_listeners(init, error);
}

/*
 * The network namespace takes long to make, and needs no spec. So a second thread makes the mounts,
 * while this one makes the network, the sockets and the filter. Capabilities and filters belong to
 * a thread, so the second keeps its privileges until it ends.
 */
static int build_managed(struct init *init, struct error *error)
{
    struct root_task task = {.init = init, .lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_t thread;
    if (unshare(CLONE_NEWNS | CLONE_NEWIPC | CLONE_NEWUTS) < 0)
        return diagnose(STAGE_CAPABILITIES, "create namespaces", error);
    if (map_ids(init, error) < 0 || open_ruleset(init, error) < 0)
        return -1;
    sem_init(&task.has_spec, 0, 0);
    if (thread_start_elsewhere(&thread, build_root, &task) < 0)
        return fail_system(error, "cannot start a thread");
    const bool confined = namespace_open_network(error) == 0 && wait_for_spec(&task) &&
                          complete_namespaces(init, error) == 0 && confine_tree(init, error) == 0;
    pthread_join(thread, NULL);
    if (task.result < 0)
        *error = task.error;
    return confined ? task.result : -1;
}

static int build_boundary(struct init *init, struct error *error)
{
    if ((init->managed ? build_managed(init, error) : await_spec(init, error)) < 0)
        return -1;
    const struct kind *kind = init->spec->kind;
    if (kind->landlock_only && (open_ruleset(init, error) < 0 || rules_in_place(init, error) < 0 ||
                                confine_tree(init, error) < 0))
        return -1;
    if (init->spec->terminal && open_terminal(init, error) < 0)
        return -1;
    return kind->confines ? rules_for_streams(init, error) : 0;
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
    init->terminal = init->socket_requests = init->ruleset.fd = -1;
    init->listener = -1;
    init->ready = (struct sandbox_report){
        .kind = SANDBOX_READY, .fd_count = HANDED_LISTENERS, .fds = {-1, -1, -1}};
    struct error error;
    struct reaper reaper;
    if (leave_caller(init, &error) < 0 || go_first_without_memory(&error) < 0 ||
        build_boundary(init, &error) < 0 || reaper_open(init, &reaper, &error) < 0 ||
        report_ready(init, &error) < 0 ||
        (traps_wanted(&init->spec->traps) && handover_run(init, &reaper, &error) < 0) ||
        (reaper.command = command_start(init, &error)) < 0)
        channel_fail(init->channel, &error);

    /* A copy of the command's streams here would keep their readers from seeing the end. */
    const int kept[] = {init->channel, reaper.child_signals, reaper.socket_requests, init->terminal,
                        init->listener};
    close_other_fds(STDIN_FILENO, kept, COUNT(kept));
    reaper_run(&reaper, refusal_hooks(init->listener, init->channel));
}
