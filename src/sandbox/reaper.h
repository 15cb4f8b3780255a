/* The first process while the command runs: it passes on signals, reaps, and ends the tree. */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <sys/types.h>

/* With traps, carry_handover passes each member on to tallybox-init. */
struct reaper {
    int channel;
    int child_signals;
    int socket_requests; /* see LISTENER_SOCKET_MAKER; or -1 */
    bool may_broadcast;  /* kill(-1) reaches the command's tree and nothing else */
    pid_t command;
};

/* Lets the owner of a seccomp listener add its work to the reaper's loop. */
struct reaper_hooks {
    int fds[2];
    /* Called after each poll, with the events of `fds`. Gives the next poll's timeout. */
    int (*turn)(const struct pollfd *polled);
    /* Called with each result of waitpid. True hides it from the reaper. */
    bool (*waited)(pid_t pid, int status);
    void (*finish)(void); /* once the tree is gone */
};

/* `waited` and `finish` may be NULL. */
_Noreturn void reaper_run(const struct reaper *reaper, const struct reaper_hooks *hooks);
