#include "job/caller.h"

#include <signal.h>
#include <string.h>

int caller_signal(const struct caller *caller, struct error *error)
{
    unsigned char signal;
    if (caller->signal_fd < 0)
        return 0;
    const ssize_t got = read(caller->signal_fd, &signal, 1);
    if (got < 0)
        return 0;
    if (got == 0) {
        signal = SIGKILL;
        error_set(error, REASON_LAUNCHER_KILLED, "the process that the caller started was killed");
    } else {
        error_set(error, REASON_CANCELLED, "cancelled by SIG%s", sigabbrev_np(signal));
    }
    error->exit_code = EXIT_SIGNAL_BASE + signal;
    return signal;
}
