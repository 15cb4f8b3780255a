/* Runs a check or a set-up: a job beside the command, in a fresh sandbox with no provider. */
#pragma once

#include "run/state.h"

struct side_job {
    const struct plan *plan; /* with its view and its hosts */
    const struct strings *command;
    const char *program;
    const char *log; /* in the plan's run directory: the name of its output, less the suffix */
    const char *title;
    bool is_setup;
};

/*
 * Gives NULL if it never started. A failure adds a finding, and sets `run->failure` if the command
 * itself failed.
 */
struct acceptance_record *side_job_run(struct run *run, const struct side_job *job,
                                       uint64_t *wall_ms);
