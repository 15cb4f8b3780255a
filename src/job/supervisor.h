/* What the jobs of one run share: the event loop, the limits and their clock, and the findings. */
#pragma once

#include "contract/contract.h"
#include "job/caller.h"
#include "job/events.h"
#include "job/findings.h"
#include "job/loop.h"
#include "job/masks.h"
#include "sandbox/sandbox.h"

/* The job under way, for whatever must end it or pass it a signal. */
struct running_job {
    void (*interrupt)(void *owner, int signal);
    void (*control)(void *owner, int signal); /* a byte from `struct job_control` */
    void *owner;
    bool interrupted;
    bool internal; /* tallybox's own, which only the caller's signals end */
};

/* Work that can wait until a command runs, and the supervisor has nothing to do. */
struct idle_work {
    void (*work)(void *owner); /* or NULL */
    void *owner;
};

struct supervisor {
    struct arena *arena; /* outlives the run, and holds its results */
    const struct caller *caller;
    struct limits limits;
    struct loop loop;
    struct findings findings;
    struct events *events; /* or NULL */
    struct masks masks;    /* for all that is stored */
    double started;
    unsigned refused_features;  /* those that would have allowed a call that a command made */
    double cpu_seconds;         /* of the jobs that have ended */
    double last_activity;       /* the idle limit counts from here */
    struct running_job *job;    /* NULL between jobs */
    struct spare_sandbox spare; /* for the next job */
    struct idle_work idle;
    pid_t worker; /* a child that is no part of any job */
    struct watch signals;
    struct watch job_control;
};

/* Starts the clock. From now on, the caller's signals are heard whenever the loop turns. */
void supervisor_open(struct supervisor *supervisor, struct arena *arena,
                     const struct caller *caller, const struct limits *limits);
void supervisor_release(struct supervisor *supervisor);

/* One round of the loop. If that fails, so does the run. */
void supervisor_turn(struct supervisor *supervisor);
/* Looks for a signal from the caller now. */
void supervisor_check_signals(struct supervisor *supervisor);
/* Judges the wall and idle limits, and returns when the next falls due. */
double supervisor_check_time(struct supervisor *supervisor);

enum ending {
    END_GRACEFULLY, /* SIGTERM, and SIGKILL after `grace_seconds` */
    END_AT_ONCE,
};

/* How the job's command then exits is recorded, but not judged. */
void supervisor_end_job(struct supervisor *supervisor, enum ending ending);
/* Adds a finding and ends the job. */
void supervisor_stop(struct supervisor *supervisor, enum ending ending, enum reason reason,
                     const char *format, ...) PRINTF(4, 5);

void supervisor_notice(const struct supervisor *supervisor, const char *format, ...) PRINTF(2, 3);

/* Adds a finding that the user must hear of: as a notice too, if an earlier one may hide it. */
void supervisor_report(struct supervisor *supervisor, enum reason reason, const char *format, ...)
    PRINTF(3, 4);
