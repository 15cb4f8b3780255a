/*
 * "Lands" a change: puts all of it into a workspace, or none of it, under a journal. Whoever locks
 * the workspace next finishes or undoes a landing that was cut short.
 *
 * A landing by `apply` is committed once every file is in place. A run's own landing is committed
 * as soon as its receipt is in the run's directory, which is before the first file moves. So no
 * change is ever in the workspace without that receipt.
 */
#pragma once

#include "base/error.h"
#include "changes/applied.h"

#include <sys/file.h>

/* A digest of the path, which names a workspace in tallybox's state directory. */
const char *workspace_key(struct arena *arena, const char *workspace);

struct locked_workspace {
    const struct uplink *uplink; /* set beforehand in a worker, and NULL in the client */
    struct arena arena;
    const char *path;
    int fd;
    const char *folder;   /* in tallybox's state: it holds the journal */
    const char *notice;   /* a symlink to the workspace; it exists while the journal does */
    int journal_fd;       /* of that directory; the lock is on it */
    const char *recovery; /* "finished" or "undid" if a landing had been cut short; else NULL */
};

/*
 * Locks the workspace as flock's `how` says, and finishes or undoes a landing that was cut short.
 * `state` is tallybox's state directory.
 */
int locked_workspace_open(struct locked_workspace *workspace, const char *path, const char *state,
                          int how, struct error *error);
void locked_workspace_release(struct locked_workspace *workspace);
/* Whether a landing there is under way, or was cut short. */
bool landing_is_pending(const char *path, const char *state);
/*
 * Recovers in every workspace where a landing was cut short, unless another process has it locked.
 * `notice` may be NULL.
 */
void landings_recover(const char *state, void (*notice)(const char *message));

struct landing_spec {
    struct staged_files files;
    struct staged_moves moves; /* each has a `to`, and something at its `from` */
    int source_fd;             /* a tree with each `after` version that is not held */
    const char *run_folder;
    enum marking marking;
    const struct applied *earlier; /* as applied_start_steps takes it */
    const struct applied *rest;    /* as applied_to_json takes it */
    bool by_receipt;               /* the run's own landing */
    const char *named_receipt;     /* where that receipt goes besides, or NULL */
};

struct landing {
    struct locked_workspace *workspace; /* NULL unless it has been prepared, and has not ended */
    struct journal journal;
};

/* Checks the workspace, and writes the drafts. After an error the workspace is as it was. */
int landing_prepare(struct landing *landing, struct locked_workspace *workspace,
                    const struct landing_spec *spec, struct error *error);
/* Puts the files in their places. No signal reaches the process from here on. */
int landing_swap(struct landing *landing, struct error *error);
/*
 * Completes the landing if `keep`. Otherwise undoes it, and withdraws a receipt that says that it
 * landed. Returns whether the change is in the workspace. `trouble` gets a reason if a later
 * command has to finish either job.
 */
bool landing_end(struct landing *landing, bool keep, struct error *trouble);

/*
 * Prepares, swaps and ends, for `apply`. A signal before the swap leaves the workspace as it was.
 * With no file or move, it only writes the record of what is applied.
 */
int landing_run(struct locked_workspace *workspace, const struct landing_spec *spec,
                struct error *error);
/*
 * Lands in a copy of `workspace`, with no journal. Files that would wait beside the journal go to
 * `folder_fd`.
 */
int landing_rehearse(int copy_fd, int folder_fd, const char *workspace,
                     const struct landing_spec *spec, struct error *error);
/* Fails as the landing would if a file has changed or is in the way. It writes nothing. */
int landing_check(const struct locked_workspace *workspace, const struct landing_spec *spec,
                  struct error *error);
