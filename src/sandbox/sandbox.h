/*
 * Starts one command under a plan's rules. A first process, PID 1 in a managed sandbox, builds the
 * boundary, starts the command, reaps the tree and reports. If the supervisor dies, so does the
 * tree.
 */
#pragma once

#include "plan/plan.h"
#include "sandbox/listeners.h"

#include <sys/ioctl.h>
#include <sys/resource.h>
#include <termios.h>

enum {
    USE_TERMINAL = -2
};

struct terminal_settings {
    struct termios modes;
    struct winsize size;
};

struct sandbox_spec {
    enum boundary_kind kind;
    const struct mounts *mounts;
    bool lenient;        /* a source that is gone or has changed is left out */
    bool discard_writes; /* managed only */
    double tmp_bytes;
    double processes;
    const struct listeners *listeners;

    const char *program;
    const struct executable *identity; /* what `program` must still be, or NULL */
    const struct strings *argv;
    const struct strings *env;
    const char *cwd;
    int streams[3];                           /* descriptors, or USE_TERMINAL */
    const struct terminal_settings *terminal; /* NULL without one */
};

enum report_kind {
    REPORT_SKIPPED, /* `value` is the index of a mount whose source has gone */
    REPORT_READY,   /* `value` is the Landlock ABI, and the descriptors come with it */
    REPORT_FAILED,  /* the command never ran */
    REPORT_STOPPED,
    REPORT_ENDED, /* `value` is the command's wait status; the whole tree is gone */
};

/* Places in a report's descriptors. Each is -1 where the sandbox has no such thing. */
enum {
    HANDED_PROC,
    HANDED_STORE, /* the file system of the private folders */
    HANDED_TERMINAL,
    HANDED_LISTENERS,
    HANDED_MAX = HANDED_LISTENERS + LISTENERS_MAX,
};

struct report {
    enum report_kind kind;
    int value;
    struct rusage usage;
    uint64_t store_bytes; /* what tallybox itself put in the store */
    struct error error;
    size_t fd_count;
    int fds[HANDED_MAX];
};

struct sandbox {
    pid_t pid;
    int channel;
};

int sandbox_start(const struct sandbox_spec *spec, struct sandbox *sandbox, struct error *error);
/* 1 for a report, whose descriptors are then the caller's; 0 at the end; -1 with errno set. */
int sandbox_receive(const struct sandbox *sandbox, struct report *report);
/* For the command's process group. SIGKILL is for the whole tree. */
void sandbox_signal(const struct sandbox *sandbox, int signal);
/* Ends the first process, if it is still there, and reaps it. */
void sandbox_release(struct sandbox *sandbox);
/* After REPORT_ENDED: does not wait while the kernel takes the namespaces down. Reap it later. */
void sandbox_leave(struct sandbox *sandbox);

/* For the receipt: what is in force, and what this kernel cannot do. */
struct strings sandbox_namespaces(struct arena *arena, enum boundary_kind kind);
struct strings sandbox_gaps(struct arena *arena, enum boundary_kind kind, int landlock_abi);
