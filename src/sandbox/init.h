/* The first process's own state, and its steps. */
#pragma once

#include "base/landlock.h"
#include "sandbox/sandbox.h"

struct init {
    const struct sandbox_spec *spec;
    int channel;
    uid_t uid; /* outside, read before the namespaces exist */
    gid_t gid;
    struct arena arena;
    struct ruleset ruleset;
    int streams[3];
    int terminal; /* the command's side, or -1 */
    struct report ready;
};

_Noreturn void init_main(struct init *init);

/* channel.c */
int channel_send(int channel, const struct report *report);
_Noreturn void channel_fail(int channel, const struct error *error);

/* root.c: makes the mounts and their Landlock rules, and moves into them. */
int root_build(struct init *init, struct error *error);

/* store.c: the one tmpfs that holds the root, the private folders and discarded writes. */
struct store {
    int fd;
    int hidden_fd; /* a folder in it that the command cannot enter */
    unsigned made;
};

int store_open(struct init *init, struct store *store, struct error *error);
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
/* Where the host's /dev is shown, /dev/null and the like still take writes. */
int rules_for_devices(const struct init *init, struct error *error);
int rules_for_streams(const struct init *init, struct error *error);
/* For the external kind, which has no mounts. */
int rules_in_place(struct init *init, struct error *error);

/* privileges.c: no capabilities, and the seccomp filter, for the calling thread. */
int privileges_drop(const struct sandbox_spec *spec, struct error *error);

/* command.c: gives the command's pid. */
pid_t command_start(struct init *init, struct error *error);

/* reaper.c */
struct reaper {
    int child_signals;
    bool may_broadcast; /* kill(-1) reaches the command's tree and nothing else */
};

int reaper_open(const struct init *init, struct reaper *reaper, struct error *error);
_Noreturn void reaper_run(const struct init *init, const struct reaper *reaper, pid_t command);
