/*
 * The worker's line to its supervisor, which alone talks to the caller, judges the run and makes
 * sandboxes. If the supervisor has gone, the worker exits.
 */
#pragma once

#include "worker/protocol.h"

struct uplink {
    struct arena *arena; /* lives as long as the worker */
    int fd;
};

void uplink_write(const struct uplink *uplink, const struct message *message);
void uplink_read(const struct uplink *uplink, struct message *message);

void uplink_notice(const struct uplink *uplink, const char *format, ...) PRINTF(2, 3);
/* One status line on the caller's terminal. NULL clears it. */
void uplink_progress(const struct uplink *uplink, const char *line);
void uplink_finding(const struct uplink *uplink, enum reason reason, const char *format, ...)
    PRINTF(3, 4);
/* A finding that the user must hear of: as a notice too, if an earlier one may hide it. */
void uplink_report(const struct uplink *uplink, enum reason reason, const char *format, ...)
    PRINTF(3, 4);
/* Part of an agent's log, for tallybox-parse. No bytes end a file. */
void uplink_log(const struct uplink *uplink, const char *bytes, size_t size);

/* -1 with the run's verdict if a signal or a limit has cut the run short. */
int uplink_check_time(const struct uplink *uplink, struct error *error);
/* -1 if it could not start, else its shell status. `output` gets the start of its stderr. */
int uplink_run_job(const struct uplink *uplink, const struct internal_job *job, const char **output,
                   struct error *error);
bool uplink_overlay_works(const struct uplink *uplink, const struct staged_view *view);
/* Has every landing that was cut short finished or undone, which may reach beyond the worker. */
void uplink_recover(const struct uplink *uplink);
int uplink_move_submodule(const struct uplink *uplink, const char *git_folder, const char *root,
                          struct error *error);
/* Removes the file that --receipt names. -1 with errno set. */
int uplink_withdraw_receipt(const struct uplink *uplink, const char *path);

/* Has the supervisor open that file for reading. Any thread may call this. -1 with errno set. */
int uplink_reopen(const struct uplink *uplink, int path_fd);
