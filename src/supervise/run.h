/* One run's state, shared by the supervisor's parts. */
#pragma once

#include "supervise/loop.h"
#include "supervise/supervise.h"

struct run {
    const struct plan *plan;
    const struct run_options *options;
    struct receipt *receipt;
    struct arena *arena; /* the receipt's */
    struct loop loop;
    double started;
    double last_activity; /* the idle limit counts from here */
    int verdict_rank;

    /* What is launched. They start as the plan's; the network and the lane add to them. */
    struct strings argv;
    struct strings env;
    int stdin_fd; /* an agent's prompt, or -1; the run closes it */

    struct sentry *sentry;
    struct network *network;
    struct agent_run *agent;
    struct workspace_run *workspace;
    struct job *job; /* the sandbox under way, or NULL */
};

/* Offers a verdict. The outcome of higher precedence wins, and of equal ones the first. */
void run_judge(struct run *run, enum reason reason, const char *format, ...) PRINTF(3, 4);
void run_judge_error(struct run *run, const struct error *error);
/* For a request that the gateway refused: it also beats the child's failure that follows. */
void run_overrule(struct run *run, enum reason reason, const char *format, ...) PRINTF(3, 4);
bool run_succeeding(const struct run *run);
/* Stopped, cancelled or refused. */
bool run_cut_short(const struct run *run);

enum ending {
    END_GRACEFULLY, /* SIGTERM, and SIGKILL after `grace_seconds` */
    END_AT_ONCE,
};

/* Ends the sandbox under way. How its command then exits is recorded, but not judged. */
void run_end(struct run *run, enum ending ending);
/* network_open, on a fresh copy of the plan's variables. */
int run_open_network(struct run *run, struct error *error);
/* One round of the loop. If that fails, so does the run. */
void run_turn(struct run *run);
void run_notice(const struct run *run, const char *format, ...) PRINTF(2, 3);

/* A command of tallybox's own, in a fresh sandbox with the run's boundary and no network. */
struct errand {
    struct strings argv; /* argv[0] is an absolute path that the sandbox shows */
    struct strings env;
    const char *cwd;
    struct mounts mounts; /* in addition to the plan's, after them; paths as plan_inside gives */
    double wall_seconds;
    struct buffer *out; /* each stream's first MiB */
    struct buffer *err;
};

/* Cancelling the run does not cut it short. -1 if it could not start, else its shell status. */
int run_errand(struct run *run, const struct errand *errand, struct error *error);
