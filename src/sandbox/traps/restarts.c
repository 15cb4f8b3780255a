/*
 * A signal interrupts a trapped call that has not yet been received. dash, the usual /bin/sh,
 * handles SIGCHLD without SA_RESTART and takes EINTR from stat or execve for an answer. It waits
 * with sigsuspend, which is never restarted, so it does not miss the interruption.
 */
#include "sandbox/traps/restarts.h"

#include "base/path.h"
#include "base/text.h"

#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/uio.h>

static bool is_dash(pid_t thread)
{
    char link[32];
    char program[PATH_MAX];
    (void)snprintf(link, sizeof link, "/proc/%d/exe", thread);
    const ssize_t length = readlink(link, program, sizeof program - 1);
    program[length < 0 ? 0 : length] = '\0';
    return text_equal(path_name(program), "dash");
}

static void handle(struct call *call)
{
    /*
     * The flags follow the handler in the kernel's struct sigaction. That struct is a copy that the
     * C library made, so changing it leaves the program's own as it is.
     */
    unsigned long flags;
    const uint64_t place = call->data.args[1] + sizeof(void *);
    if (call->data.args[0] != SIGCHLD || !call->data.args[1] ||
        !call_read(call, place, &flags, sizeof flags) || (flags & SA_RESTART) ||
        !is_dash(call->thread))
        return;
    flags |= SA_RESTART;
    const struct iovec remote = {(void *)place, sizeof flags}; // NOLINT(performance-no-int-to-ptr)
    process_vm_writev(call->thread, &(struct iovec){&flags, sizeof flags}, 1, &remote, 1, 0);
}

/*
 * This call can be interrupted too, so only dash's form of it is trapped, which does not ask for
 * the old action. Python, Perl, Ruby, bash and signal(3) all ask for it.
 */
static const struct call_match *match(size_t index)
{
    static const struct call_match call = {SYS_rt_sigaction, 0, ~(uint32_t)SIGCHLD, 2};
    return index ? NULL : &call;
}

const struct handler restarts_handler = {match, NULL, handle};
