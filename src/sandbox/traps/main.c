/* tallybox-init: the first process of a sandbox that has traps. See sandbox/traps.h. */
#include "base/cpus.h"
#include "sandbox/features.h"
#include "sandbox/handover.h"
#include "sandbox/init.h"
#include "sandbox/refusals.h"
#include "sandbox/set_ids.h"
#include "sandbox/traps/commands.h"
#include "sandbox/traps/paths.h"
#include "sandbox/traps/receiver.h"
#include "sandbox/traps/records.h"
#include "sandbox/traps/restarts.h"
#include "sandbox/traps/running.h"

#include <sys/prctl.h>

enum {
    HANDOVER_BYTES_MAX = 4096
};

static const struct handler *handlers[TRAP_COUNT] = {
    [TRAP_PATHS] = &paths_handler,
    [TRAP_COMMANDS] = &commands_handler,
    [TRAP_RESTARTS] = &restarts_handler,
};

static int channel;
static int listener;

static bool takes(const struct handler *handler, int number)
{
    for (size_t i = 0; handler && handler->handle && handler->match(i); i++)
        if (handler->match(i)->number == number)
            return true;
    return false;
}

static bool is_wanted(int number)
{
    for (size_t i = 0; i < TRAP_COUNT; i++)
        if (takes(handlers[i], number))
            return true;
    return feature_of_call(number) || set_ids_may_take(number);
}

/* `source` is the listener, or the pipe of receiver.h. */
static void answer(int source)
{
    struct seccomp_notif notice = {0};
    if ((source == listener ? ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &notice) < 0
                            : read(source, &notice, sizeof notice) != sizeof notice) ||
        refusal_answer(listener, channel, &notice))
        return;
    struct call call = {listener, notice.id, (pid_t)notice.pid, notice.data, false};
    for (size_t i = 0; i < TRAP_COUNT && !call.taken; i++)
        if (takes(handlers[i], call.data.nr))
            handlers[i]->handle(&call);
    if (!call.taken)
        call_continue(&call);
}

static int turn(const struct pollfd *polled)
{
    records_lock();
    if (polled[1].revents)
        running_collect();
    if (polled[0].revents & POLLIN)
        answer(polled[0].fd);
    const int timeout = records_send_due();
    records_unlock();
    /* The thread of receiver.h adds records without waking this one, so it must look again soon. */
    return timeout < 0 && handlers[TRAP_PATHS] ? GATHERING_MILLISECONDS : timeout;
}

static bool waited(pid_t pid, int status)
{
    records_lock();
    const bool hidden = commands_waited(pid, status);
    records_unlock();
    return hidden;
}

/* The lock is kept, so that nothing follows the last record. */
static void finish(void)
{
    records_lock();
    if (handlers[TRAP_COMMANDS])
        running_collect();
    records_finish();
}

static int open_handlers(const char *const *arguments, struct filter_exceptions *trapped)
{
    for (size_t i = 0; i < TRAP_COUNT; i++) {
        const struct handler *handler = handlers[i] = arguments[i] ? handlers[i] : NULL;
        if (handler && handler->open && handler->open(arguments[i]) < 0)
            return -1;
        for (size_t at = 0; handler && handler->match(at); at++)
            if (exceptions_add(trapped, handler->match(at), SECCOMP_RET_USER_NOTIF) < 0)
                return -1;
    }
    return 0;
}

static _Noreturn void give_up(void)
{
    struct error error;
    error_set_errno(&error, REASON_LAUNCHER_ERROR, "cannot trap the command's calls");
    channel_fail(channel, &error);
}

int main(int argc, char **argv)
{
    static struct arena arena;
    struct handover handover = {0};
    int state = argc == 2 ? (int)strtol(argv[1], NULL, 10) : -1;
    if (message_from_file(state, HANDOVER_BYTES_MAX, &arena, carry_handover, &handover) < 0)
        return EXIT_REFUSED;
    fd_release(&state);

    struct filter_exceptions trapped = {0};
    channel = handover.reaper.channel;
    records_open(handover.traps.records_fd);
    thread_wake_promptly();
    if (prctl(PR_SET_DUMPABLE, 0) < 0 || open_handlers(handover.traps.arguments, &trapped) < 0 ||
        packet_send(handover.command_fd, 0, carry_exceptions, &trapped) < 0 ||
        packet_receive(handover.command_fd, 0, sizeof(uint64_t), carry_fd, &listener) <= 0)
        give_up();
    fd_release(&handover.command_fd);
    if (!handlers[TRAP_PATHS])
        listener_wake_on_same_core(listener, true);
    const int source = handlers[TRAP_PATHS] ? receiver_start(listener, is_wanted) : listener;
    if (source < 0)
        give_up();
    const struct reaper_hooks hooks = {{source, commands_exits_fd()}, turn, waited, finish};
    reaper_run(&handover.reaper, &hooks);
}
