/* The life of tallybox-net: its start at the first connection, its reports, and its end. */
#include "supervise/network_state.h"

#include "base/file.h"
#include "base/system.h"

#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define TICK_SECONDS 0.1
#define STOP_SECONDS 0.5
#define QUIET_WAIT_SECONDS 5.0

enum {
    REPORTS_AT_A_TIME = 256 /* so that a flood of them delays no limit */
};

static void close_ports(struct network *network)
{
    for (size_t i = 0; i < network->listeners.count; i++) {
        loop_remove(&network->run->loop, &network->ports[i].watch);
        fd_release(&network->ports[i].watch.fd);
    }
}

void network_kill(struct network *network)
{
    /* A child that is not yet reaped keeps its id; one that is, is not ours to signal. */
    if (network->pid > 0 && waitpid(network->pid, NULL, WNOHANG) == 0) {
        kill(network->pid, SIGKILL);
        while (waitpid(network->pid, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    network->pid = 0;
    network->phase = NET_ENDED;
    loop_remove(&network->run->loop, &network->control);
    fd_release(&network->control.fd);
    close_ports(network);
}

static void fail_run(struct network *network, const struct error *error)
{
    network_kill(network);
    run_judge_error(network->run, error);
    if (!network->finishing)
        run_end(network->run, END_AT_ONCE);
}

static void lose_process(struct network *network)
{
    struct error error;
    error_set(&error, REASON_LAUNCHER_ERROR,
              "tallybox-net, which serves the run's network, ended unexpectedly, so the record of "
              "traffic and usage is incomplete; run again");
    network->reports_lost = true;
    fail_run(network, &error);
}

static void read_reports(struct network *network)
{
    for (int i = 0; i < REPORTS_AT_A_TIME && network->phase != NET_ENDED; i++) {
        struct report report;
        const ssize_t size = recv(network->control.fd, &report, sizeof report, MSG_DONTWAIT);
        /* An order that it never read shows as a reset, ahead of the reports that it did send. */
        if (size < 0 && (errno == EAGAIN || errno == EINTR || errno == ECONNRESET))
            return;
        if (size == sizeof report && report.kind == REPORT_DONE &&
            (network->finishing || network->phase == NET_STOPPING))
            network_kill(network);
        else if (size != sizeof report || !network_take_report(network, &report))
            lose_process(network);
    }
}

static void send_order(const struct network *network, enum order order)
{
    const unsigned char byte = (unsigned char)order;
    send(network->control.fd, &byte, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

/* The limit of time that the run has passed, or REASON_NONE. */
static enum reason limit_passed(const struct run *run)
{
    const double *limits = run->plan->limits.value;
    const double now = clock_seconds();
    if (now > run->started + limits[LIMIT_WALL_SECONDS])
        return REASON_WALL_LIMIT;
    return now > run->last_activity + limits[LIMIT_IDLE_SECONDS] ? REASON_IDLE_LIMIT : REASON_NONE;
}

/* A child that is being ended keeps the network for its grace period, unless it lost the right. */
static bool must_stop(const struct network *network)
{
    const struct run *run = network->run;
    const enum reason reason = run->receipt->verdict.reason;
    return reason == REASON_BOUNDARY_REVOKED || reason == REASON_PROTECTION_LOST ||
           reason_outcome(reason) == OUTCOME_REFUSED ||
           (network->finishing && (run_cut_short(run) || limit_passed(run)));
}

/* The command has gone, and the gauge with it, but a reply is still under way. */
static void await_reply(struct network *network)
{
    const enum reason limit = limit_passed(network->run);
    if (limit) {
        run_judge(
            network->run, limit,
            "the command had ended, but a reply from the provider had not; raise limits.%s",
            limit_names[limit == REASON_WALL_LIMIT ? LIMIT_WALL_SECONDS : LIMIT_IDLE_SECONDS]);
    } else if (clock_seconds() >= network->explain_at) {
        network->explain_at = INFINITY;
        run_notice(network->run, "the command has ended; waiting to count a reply that the "
                                 "provider is still sending");
    }
}

static void keep_time(struct network *network)
{
    const double now = clock_seconds();
    if (network->end_at > 0 && now >= network->end_at && !network->finishing) {
        network->end_at = 0;
        run_end(network->run, END_GRACEFULLY);
    }
    if (network->finishing && network->totals.open)
        await_reply(network);
    if (network->phase == NET_RUNNING && must_stop(network)) {
        network->phase = NET_STOPPING;
        network->kill_at = now + STOP_SECONDS;
        send_order(network, ORDER_STOP);
    } else if (network->phase == NET_STOPPING && now >= network->kill_at) {
        network->reports_lost = true;
        network_kill(network);
    }
    network->control.deadline = now + TICK_SECONDS;
}

static void on_control(void *owner, short events)
{
    (void)events;
    read_reports(owner);
    keep_time(owner);
}

/* Only what the loader and the resolver read: the rest, keys among it, is not its business. */
static struct strings net_environment(struct arena *arena)
{
    static const char *const names[] = {"LD_LIBRARY_PATH", "LOCALDOMAIN", "RES_OPTIONS"};
    struct strings env = {0};
    for (size_t i = 0; i < COUNT(names); i++)
        if (getenv(names[i]))
            environment_set(arena, &env, names[i], getenv(names[i]));
    return env;
}

/* Returns 0 or an errno. A dup2 onto the same number keeps a descriptor open across exec. */
static int plan_descriptors(const struct network *network, posix_spawn_file_actions_t *actions,
                            int config_fd, int control_fd)
{
    int code = posix_spawn_file_actions_adddup2(actions, config_fd, STDIN_FILENO);
    if (!code)
        code = posix_spawn_file_actions_addopen(actions, STDOUT_FILENO, "/dev/null", O_RDWR, 0);
    if (!code)
        code = posix_spawn_file_actions_adddup2(actions, control_fd, control_fd);
    for (size_t i = 0; i < network->listeners.count && !code; i++) {
        const int fd = network->ports[i].watch.fd;
        code = fd < 0 ? 0 : posix_spawn_file_actions_adddup2(actions, fd, fd);
    }
    return code;
}

/* It inherits the blocked signals, so one sent to the whole job cancels the run and no more. */
static int spawn(struct network *network, int config_fd, int control_fd, struct error *error)
{
    const char *program = network->run->plan->context.places->net_program;
    const struct strings env = net_environment(network->run->arena);
    char *const nothing[] = {NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int code = plan_descriptors(network, &actions, config_fd, control_fd);
    if (!code)
        code = posix_spawn(&network->pid, program, &actions, NULL,
                           (char *const[]){(char *)program, NULL},
                           env.count ? (char *const *)env.items : nothing);
    posix_spawn_file_actions_destroy(&actions);
    errno = code;
    return code ? fail_system(error, "cannot start %s", program) : 0;
}

static int start_process(struct network *network, struct error *error)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return fail_system(error, "cannot make a socket for tallybox-net");
    network->control =
        (struct watch){pair[0], POLLIN, clock_seconds() + TICK_SECONDS, on_control, network};
    scoped(fd) int theirs = pair[1];
    scoped(buffer) struct buffer config = {0};
    if (network_write_config(network, theirs, &config, error) < 0)
        return -1;
    scoped(fd) int config_fd = file_from_memory(config.data, config.size);
    explicit_bzero(config.data, config.size);
    if (config_fd < 0)
        return fail_system(error, "cannot configure tallybox-net");
    return spawn(network, config_fd, theirs, error);
}

static void start(struct network *network)
{
    struct error error;
    if (must_stop(network)) {
        network_kill(network);
    } else if (start_process(network, &error) < 0) {
        fail_run(network, &error);
    } else {
        close_ports(network);
        network->phase = NET_RUNNING;
        loop_add(&network->run->loop, &network->control);
    }
}

static void on_connection(void *owner, short events)
{
    (void)events;
    start(owner);
}

void network_watch(struct network *network)
{
    /* An agent is sure to call, and the load time hides behind its own. */
    if (network->run->plan->agent) {
        start(network);
        return;
    }
    for (size_t i = 0; i < network->listeners.count; i++) {
        struct watch *watch = &network->ports[i].watch;
        *watch = (struct watch){watch->fd, POLLIN, 0, on_connection, network};
        loop_add(&network->run->loop, watch);
    }
}

static bool has_queued_connection(const struct network *network)
{
    struct pollfd polled[LISTENERS_MAX];
    for (size_t i = 0; i < network->listeners.count; i++)
        polled[i] = (struct pollfd){.fd = network->ports[i].watch.fd, .events = POLLIN};
    return poll(polled, network->listeners.count, 0) > 0;
}

void network_drain(struct network *network)
{
    network->finishing = true;
    network->explain_at = clock_seconds() + QUIET_WAIT_SECONDS;
    /* A child may connect, send and exit before the supervisor has looked. */
    if (network->phase == NET_WAITING && has_queued_connection(network))
        start(network);
    if (network->phase == NET_RUNNING)
        keep_time(network);
    if (network->phase == NET_RUNNING)
        send_order(network, ORDER_FINISH);
    while (network->phase == NET_RUNNING || network->phase == NET_STOPPING)
        if (loop_turn(&network->run->loop) < 0)
            lose_process(network);
    network_kill(network);
}
