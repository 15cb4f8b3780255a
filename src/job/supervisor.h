/* What the jobs of one run share: the event loop, the limits and their clock, and the findings. */
#pragma once

#include "contract/contract.h"
#include "job/caller.h"
#include "job/events.h"
#include "job/findings.h"
#include "job/loop.h"
#include "job/masks.h"
#include "receipt/usage.h"
#include "sandbox/sandbox.h"

/* The running job, as seen by the code that must end it or pass it a signal. */
struct running_job {
    void (*interrupt)(void *owner, int signal);
    void (*control)(void *owner, int signal); /* a byte from `struct job_control` */
    void *owner;
    bool interrupted;
    bool internal; /* a job of tallybox's own, which only the caller's signals end */
};

/* Work that is put off until a command runs, when the supervisor has nothing else to do. */
struct idle_work {
    void (*work)(void *owner); /* or NULL */
    void *owner;
};

/* Decides what it means that the caller has sent SIGTERM or SIGHUP, or has died. */
struct hangup {
    bool (*excuse)(void *owner); /* true if the run goes on; NULL cancels it */
    void *owner;
};

struct supervisor {
    struct arena *arena; /* outlives the run, and holds its results */
    const struct caller *caller;
    struct limits limits;
    struct loop loop;
    struct findings findings;
    struct events *events; /* or NULL */
    struct status *status; /* NULL while nobody follows the run: see status.h */
    bool in_background;    /* or stopped, so the terminal is not the run's to draw on */
    struct masks masks;    /* applied to everything that the run stores */
    double started;
    uint64_t round; /* these two count from 1 */
    uint64_t rounds;
    const struct observed_usage *spent; /* by earlier rounds, or NULL */
    const struct observed_usage *usage; /* of this round so far, or NULL */
    unsigned refused_features;  /* the features that would have allowed a refused system call */
    double cpu_seconds;         /* of the jobs that have ended */
    double last_activity;       /* the idle limit counts from here */
    struct running_job *job;    /* NULL between jobs */
    struct spare_sandbox spare; /* for the next job */
    struct idle_work idle;
    struct hangup hangup;
    pid_t worker; /* the worker, a child that belongs to no job */
    struct watch signals;
    struct watch job_control;
};

/* Starts the clock. From now on, the caller's signals are heard whenever the loop turns. */
void supervisor_open(struct supervisor *supervisor, struct arena *arena,
                     const struct caller *caller, const struct limits *limits);
void supervisor_release(struct supervisor *supervisor);

/* Runs one round of the loop. If waiting fails, the run fails too. */
void supervisor_turn(struct supervisor *supervisor);
/* Looks for a signal from the caller now. */
void supervisor_check_signals(struct supervisor *supervisor);
/* Judges the wall and idle limits, and returns when the next falls due. */
double supervisor_check_time(struct supervisor *supervisor);

enum ending {
    END_GRACEFULLY, /* SIGTERM, and SIGKILL after `grace_seconds` */
    END_AT_ONCE,
};

/* Ends the running job, unless it is internal. Its command's exit is then recorded, not judged. */
void supervisor_end_job(struct supervisor *supervisor, enum ending ending);
/* Adds a finding and ends the job. */
void supervisor_stop(struct supervisor *supervisor, enum ending ending, enum reason reason,
                     const char *format, ...) PRINTF(4, 5);

void supervisor_notice(const struct supervisor *supervisor, const char *format, ...) PRINTF(2, 3);

/* Adds a finding, and also shows it as a notice if an earlier finding may become the verdict. */
void supervisor_report(struct supervisor *supervisor, enum reason reason, const char *format, ...)
    PRINTF(3, 4);
