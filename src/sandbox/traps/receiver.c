#include "sandbox/traps/receiver.h"

#include "base/file.h"
#include "sandbox/traps/paths.h"

#include <poll.h>
#include <pthread.h>
#include <sys/ioctl.h>

/* From Linux 6.6. */
#ifndef SECCOMP_IOCTL_NOTIF_SET_FLAGS
#define SECCOMP_IOCTL_NOTIF_SET_FLAGS SECCOMP_IOW(4, __u64)
#define SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP 1UL
#endif

static struct {
    int listener;
    int passed_on[2];
    bool (*wanted)(int number);
} receiver;

void listener_wake_on_same_core(int listener, bool on)
{
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SET_FLAGS, on ? SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP : 0UL);
}

/*
 * A call wakes this thread on the caller's own core, which is about to be idle. The answer must not
 * do the same to the caller, or it would draw a parallel build onto one core.
 */
static bool receive(struct seccomp_notif *notice)
{
    listener_wake_on_same_core(receiver.listener, true);
    const bool received = ioctl(receiver.listener, SECCOMP_IOCTL_NOTIF_RECV, notice) == 0;
    listener_wake_on_same_core(receiver.listener, false);
    return received;
}

static bool has_hung_up(void)
{
    struct pollfd listener = {.fd = receiver.listener};
    return poll(&listener, 1, 0) > 0;
}

static void *serve(void *unused)
{
    for (;;) {
        struct seccomp_notif notice = {0};
        if (!receive(&notice)) {
            if (has_hung_up())
                return unused;
            continue;
        }
        struct call call = {receiver.listener, notice.id, (pid_t)notice.pid, notice.data, false};
        paths_try(&call);
        if (!receiver.wanted(notice.data.nr))
            call_continue(&call);
        else if (fd_write_all(receiver.passed_on[1], &notice, sizeof notice) < 0)
            call_answer(&call, errno);
    }
}

int receiver_start(int listener, bool (*wanted)(int number))
{
    pthread_t thread;
    receiver.listener = listener;
    receiver.wanted = wanted;
    if (pipe2(receiver.passed_on, O_CLOEXEC) < 0)
        return -1;
    errno = pthread_create(&thread, NULL, serve, NULL);
    return errno ? -1 : receiver.passed_on[0];
}
