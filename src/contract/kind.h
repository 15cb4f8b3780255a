/* What each kind of boundary can enforce. Code asks this table, and never for a kind by name. */
#pragma once

#include <stdbool.h>

/* From the strongest to the weakest. */
enum boundary_kind {
    KIND_MANAGED,
    KIND_EXTERNAL,
    KIND_BYPASS,
};

struct kind {
    enum boundary_kind id;
    bool confines;      /* with Landlock and seccomp */
    bool has_mounts;    /* a root of its own, so it can hide, replace and discard files */
    bool has_network;   /* a loopback of its own, which only tallybox-net leads out of */
    bool has_pids;      /* its first process is PID 1, and no process can leave the tree */
    bool landlock_only; /* rights only add up, so nothing is read-only inside a writable folder */
    bool needs_owner;   /* someone else isolates it, and the caller must say who */
};

const struct kind *kind_of(enum boundary_kind id);
/* Whether `kind` enforces everything that `other` does. */
bool kind_at_least(enum boundary_kind kind, enum boundary_kind other);

/* Indexed by the enum, and ended by NULL. */
extern const char *const kind_names[];
