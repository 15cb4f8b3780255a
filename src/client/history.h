/*
 * The runs in tallybox's state directory. Each has a directory there, named for its id, and ids
 * sort by time. Nothing here checks a signature, so `apply` does.
 */
#pragma once

#include "base/json.h"

/* One line of `list --json`. NULL for a run that has left no receipt. */
cJSON *history_read(const char *run_folder);

/* Marks a try that `task` did not choose, so that it is never taken for the latest run. */
void history_pass_over(const char *run_folder);
bool history_is_passed_over(const char *run_folder);

enum wanted_run {
    WANT_PATCH,
    WANT_WORK,    /* a patch or commits */
    WANT_APPLIED, /* a patch that is in the workspace */
};

/* The receipt of the latest such run whose workspace holds `folder`. NULL with an error. */
const char *history_latest(struct arena *arena, const char *runs, const char *folder,
                           enum wanted_run wanted, struct error *error);
