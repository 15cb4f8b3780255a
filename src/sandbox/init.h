/* The first process's own state, and its steps. */
#pragma once

#include "base/landlock.h"
#include "sandbox/reaper.h"
#include "sandbox/sandbox.h"
#include "sandbox/trap_filter.h"

/* The one tmpfs that holds the root, the private folders and discarded writes. */
struct store {
    int fd;
    int hidden_fd; /* a folder in it that the command cannot enter */
    unsigned made;
};

struct init {
    const struct sandbox_spec *spec; /* NULL until it has been received */
    bool managed;                    /* it was born in a user and a pid namespace */
    int channel;
    uid_t uid; /* outside, read before the namespaces exist */
    gid_t gid;
    struct arena arena;
    struct ruleset ruleset;
    struct store store;
    int streams[3];
    int terminal;        /* the command's side, or -1 */
    int program_fd;      /* tallybox-init, where there are traps */
    int socket_requests; /* the near end of LISTENER_SOCKET_MAKER, or -1 */
    int listener;        /* for refusals.h, where there are no traps; or -1 */
    struct sandbox_report ready;
};

_Noreturn void init_main(struct init *init);

/* channel.c */
int channel_send(int channel, struct sandbox_report *report);
_Noreturn void channel_fail(int channel, const struct error *error);

/* spec.c. The receiver exits if the channel ends first. */
int spec_send(int channel, struct sandbox_spec spec);
int spec_receive(struct init *init, struct error *error);

/* network.c: enters a new network namespace, and later adds its sockets to the `ready` report. */
int namespace_open_network(struct error *error);
int namespace_open_listeners(struct init *init, struct error *error);

/* root.c: makes the store and its /dev, which need no spec. */
int root_open(struct init *init, struct error *error);
/* Then makes the spec's mounts and their Landlock rules, and moves into them. */
int root_build(struct init *init, struct error *error);

/* store.c. In a new user namespace, before any file system is made. */
int map_ids(struct init *init, struct error *error);
int store_open(struct store *store, struct error *error);
int store_limit(struct init *init, struct error *error);
/* The functions that follow give a detached mount, or -1 with errno set. */
int filesystem_new(const char *type, const char *const *options, unsigned attributes);
int mount_clone(int fd, unsigned attributes);
/* For MOUNT_EMPTY, MOUNT_MASK, MOUNT_TEXT and MOUNT_PRIVATE. */
int store_stand_in(struct store *store, const struct mount *mount);
/* Looks like `source_fd`, and keeps what is written to it in the store. */
int store_overlay(struct store *store, int source_fd, const struct stat *status);

/* rules.c */
extern const char *const device_paths[];
/* Opens a bind's source. Gives -1 with REASON_NONE for one that is skipped. */
int source_open(struct init *init, const struct mount *mount, struct stat *status,
                struct error *error);
/* Gives -1: with REASON_NONE if the mount may be left out, and reports that. */
int mount_skip(const struct init *init, const struct mount *mount, struct error *error);
int rule_add(const struct init *init, int fd, const struct mount *mount, struct error *error);
int rules_for_streams(const struct init *init, struct error *error);
/* For the external kind, which has no mounts. */
int rules_in_place(struct init *init, struct error *error);

/* privileges.c: no capabilities, and the seccomp filter, for the calling thread. */
int privileges_drop(struct init *init, struct error *error);
/* The same with exceptions to the filter, and seccomp's flags and result. */
int privileges_drop_except(const struct init *init, const struct filter_exceptions *exceptions,
                           unsigned flags, bool keeps_ptrace, struct error *error);

/* command.c: gives the command's pid. */
pid_t command_start(struct init *init, struct error *error);
/* Returns only if it fails. */
int command_become(const struct init *init, struct error *error);

/* handover.c: for a sandbox with traps. The second starts the command, and returns only to fail. */
int handover_open(struct init *init, struct error *error);
int handover_run(struct init *init, const struct reaper *reaper, struct error *error);

/* reaper.c */
int reaper_open(const struct init *init, struct reaper *reaper, struct error *error);
