/*
 * Tells those who wait what a run is doing: in events, from which `task` draws its screen, and in
 * the one status line of `run`. All that it passes on is masked.
 */
#pragma once

#include "base/activity.h"
#include "job/supervisor.h"
#include "receipt/observation.h"

enum phase {
    PHASE_COPY,  /* of the workspace, or of a layer into it */
    PHASE_WAIT,  /* for another run that builds the same layer */
    PHASE_SETUP, /* the subject is its command */
    PHASE_AGENT, /* the subject is its lane */
    PHASE_COMMAND,
    PHASE_SAVE,
    PHASE_CHECK, /* the subject is its command */
    PHASE_LAND,
    PHASE_DONE,
};

/* `subject` may be NULL. The round and what earlier rounds spent are the supervisor's. */
void status_enter(struct supervisor *supervisor, enum phase phase, const char *subject);
void status_add_activity(struct supervisor *supervisor, const struct activity *activity);
/* Takes the masked output of a set-up or a check, as it arrives. */
void status_add_output(struct supervisor *supervisor, const char *bytes, size_t size);
/* Tells how that set-up or check ended. */
void status_add_exit(struct supervisor *supervisor, const struct exit_record *exit);
