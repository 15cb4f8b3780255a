/* Starts runs, passes signals on to them, and shows their progress until they end. */
#pragma once

#include "client/launcher.h"
#include "client/progress.h"

enum {
    TRIES_MAX = 64
};

/* Set the first four members, and zero the rest. */
struct follower {
    struct arena *arena;
    const struct places *places;
    const struct contract *contract;
    size_t count;

    struct launcher launchers[TRIES_MAX]; /* the pid of each is 0 once it has ended */
    struct progress runs[TRIES_MAX];
    size_t started;
    struct screen screen;
    struct masks masks;
    double began;
    double drawn_at;
    int signal; /* that cancelled them, or 0 */
    int signal_fd;
    sigset_t mask_before;
};

/*
 * Progress is shown if the call `reports_status` and `pipes_stderr`. After an error, those that did
 * start are cancelled, and are still to be waited for.
 */
int follower_start(struct follower *follower, struct launcher_call call, struct error *error);
/* Waits for one more run to end, and gives its index and exit code. False once all have ended. */
bool follower_wait(struct follower *follower, size_t *index, int *code);
void follower_signal(const struct follower *follower, int signal);
/* Lets signals end the client again. Until then they only set `signal`. */
void follower_unblock(struct follower *follower);
void follower_release(struct follower *follower);
