/* A run's receipt and patch, checked against each other, for `diff`, `apply` and `task`. */
#pragma once

#include "base/places.h"
#include "cli/cli.h"
#include "client/history.h"
#include "receipt/receipt.h"

/* The exit codes of `diff` and `apply`. */
enum {
    EXIT_NOT_APPLIED = 1,
    EXIT_UNTRUSTED = 2,
};

/* For a follow-up, after a conflict. */
#define RESOLVE_PROMPT "Merge your work with my edits."

struct saved_run {
    struct arena *arena;
    struct places places;
    const char *receipt_path;
    cJSON *predicate;
    const char *id;
    const char *folder; /* on this machine; it need not exist */
    bool staged;
    struct stage_record stage;
    struct buffer patch;
};

/* An id becomes the name of a directory and of git refs, so only plain ones pass. Takes NULL. */
bool run_id_valid(const char *id);

/* Finds the run that the arguments name, and checks it. Gives 0, or an exit code with an error. */
int saved_run_open(struct saved_run *run, const struct arguments *arguments, enum wanted_run wanted,
                   struct error *error);
/* The same from a receipt's bytes, once `arena` and `places` are set. NULL keys check nothing. */
int saved_run_load(struct saved_run *run, const struct buffer *receipt,
                   const struct public_keys *keys, const char *patch_path, struct error *error);
void saved_run_release(struct saved_run *run);

/* Where one of the run's files is now: in its folder, beside its receipt, or else as recorded. */
const char *saved_run_file(const struct saved_run *run, const char *recorded);
/*
 * Checks that `path` is the bundle of `work`, and makes it its `bundle`. Gives 0, or an exit code.
 */
int saved_run_find_bundle(const struct saved_run *run, const char *path, struct git_work *work,
                          struct error *error);
/* The commit where the run began, or NULL. It is handed to git, so only a plain id passes. */
const char *saved_run_base(const struct saved_run *run);
/* Whether the run succeeded, or would have but for a review or a conflict at its landing. */
bool saved_run_passed(const cJSON *predicate);
/* Whether its patch cannot land whole, since it overlaps edits of the host's. */
bool saved_run_conflicts(const cJSON *predicate);
/* The command that lands a staged run's whole patch. */
const char *saved_run_apply_command(struct arena *arena, const cJSON *predicate);

/* Whether an agent ran on a prompt of tallybox's, so that `task --continue` can go on from it. */
bool saved_run_is_task(const cJSON *predicate);
