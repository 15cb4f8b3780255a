/* Keeps the caller's terminal raw while the command has a terminal of its own, then restores it. */
#pragma once

#include "job/relay.h"
#include "sandbox/sandbox.h"

struct terminal {
    struct supervisor *supervisor;
    struct terminal_settings settings;
    int master; /* -1 until the sandbox hands it over */
    struct relay keys;
    bool raw;
    bool interrupted; /* the last key was Ctrl-C, and it raised SIGINT */
};

int terminal_open(struct terminal *terminal, struct supervisor *supervisor, struct error *error);
/* Takes `master`, and starts to pass keys to it. */
void terminal_attach(struct terminal *terminal, int master);
void terminal_resize(const struct terminal *terminal);
/* These give the terminal back to the caller's shell, and take it again, around a suspension. */
void terminal_leave(struct terminal *terminal);
void terminal_take(struct terminal *terminal);
/* The terminal may be zeroed. */
void terminal_close(struct terminal *terminal);
