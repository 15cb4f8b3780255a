/* The branch that is to get a commit, in the user's repository. */
#pragma once

#include "client/commit_reader.h"

struct branch {
    struct host_git git; /* runs at the repository's root */
    struct commit_reader reader;
    const char *name;
    const char *ref;
    const char *prefix; /* the workspace below that root, with a final slash; or "" */
    const char *tip;    /* NULL if the branch does not exist */
    const char *head;   /* NULL before the first commit */
    bool is_checked_out;
};

/* Fails unless git could commit there. The other functions report to the same `error`. */
int branch_open(struct branch *branch, struct arena *arena, const char *workspace, const char *name,
                struct error *error);
void branch_release(struct branch *branch);

/* Writes a commit with the user's identity and signature, and moves no ref. NULL with an error. */
const char *branch_write_commit(struct branch *branch, const char *tree, const char *parent,
                                const struct buffer *message);
/* For a branch that is checked out: fails if moving it would lose a change that the index has. */
int branch_check_index(struct branch *branch, const char *commit);
/*
 * Moves the branch, and the index with it if it is checked out. Fails if `tip` is no longer the
 * tip.
 */
int branch_move(struct branch *branch, const char *commit, const char *run_id);
