/* Divides a saved run's change by the paths that `apply` and `diff` are given. */
#pragma once

#include "changes/apply.h"

/* Paths relative to the workspace, sorted. "." stands for all. */
struct selection {
    struct strings only;     /* if there are any, nothing else is taken */
    struct strings excluded; /* not taken */
    struct strings ignored;  /* the run's ignored files that land as well */
    struct strings written;  /* held for review, and to land all the same */
    const char *directory;   /* where the user stands; NULL for the root */
};

/* Some of a change. */
struct part {
    struct staged_files files;
    struct staged_moves moves;
};

struct division {
    struct part taken;
    struct part left;
};

/* Fails, and suggests another path, if one of --only or --exclude matches nothing. */
int selection_check_paths(const struct selection *selection, const struct stage_record *record,
                          struct error *error);
struct division selection_divide(struct arena *arena, const struct selection *selection,
                                 const struct part *whole, bool reverse);
/*
 * Fails with apply_conflict if the division cuts a rename in half, or parts a move from what shares
 * its place. Git looks for renames in a new directory in `scratch`.
 */
int selection_check_ties(const struct selection *selection, const struct division *division,
                         const struct application *application, const char *scratch,
                         struct error *error);
/* The files of `review` that would land without being named, if `taken` and --ignored land. */
struct held_files selection_unnamed(struct arena *arena, const struct selection *selection,
                                    const struct held_files *review, const struct part *taken);

/* A path as a shell word for --only or --exclude, from where the user stands. */
const char *selection_word(struct arena *arena, const struct selection *selection,
                           const char *path);
/* The --only and --exclude flags that repeat the selection, each followed by a space. */
const char *selection_flags(struct arena *arena, const struct selection *selection);
