/*
 * A "view" is the files that a staged command or check sees: a copy of the workspace, with any
 * change on top. The copy is kept from run to run, so that only what differs is copied again.
 */
#pragma once

#include "changes/plan.h"
#include "changes/tree.h"
#include "receipt/stage.h"
#include "worker/uplink.h"

struct view {
    const struct uplink *uplink;
    const struct plan *plan;
    const struct stage_plan *stage;
    const struct staged_view *place;

    /* view_build sets these. */
    int fd;            /* of the copy; -1 before */
    struct tree *base; /* the host's files, with the stamps that their copies had */
    bool overlay;
    uint64_t since_us; /* the view has all that the host had written by this time */
    int64_t copied;    /* by file_clock.h: no job had written in the copy before this time */
};

/* What a view has on top of the host's files. */
struct view_change {
    struct strings paths; /* all that `make` touches, relative */
    int (*make)(void *owner, const struct view *view, struct error *error);
    void *owner;
};

/* Adds both ends of each move to the change's paths. */
void view_change_add_moves(struct arena *arena, struct view_change *change,
                           const struct staged_moves *moves);

enum {
    VIEW_TOO_LARGE = 1
};

/*
 * Makes the view show the host's files as they are now, plus the change, which may be NULL. If the
 * workspace is too large to copy and can have no overlay, an `optional` view gives VIEW_TOO_LARGE.
 */
int view_build(struct view *view, const struct view_change *change, bool optional,
               struct error *error);
/* Scans the files as a job has left them, unreadable directories too. NULL with an error. */
struct tree *view_scan(const struct view *view, struct error *error);
/* Keeps the copy for a later run. */
void view_close(struct view *view);
