/*
 * The supervisor's part of an agent's run. It has the worker prepare the CLI, passes the CLI's
 * events to tallybox-parse, and judges the result.
 */
#pragma once

#include "agent/agent_plan.h"
#include "job/job.h"
#include "network/gateway.h"
#include "worker/worker.h"

/* The qualification on the strength of which a CLI may run. */
struct admission {
    const char *level;   /* "scripted" or "live"; NULL during the qualification itself */
    const char *version; /* NULL if unknown */
};

struct agent_spec {
    const struct plan *plan;
    const struct agent_plan *agent;
    struct worker *worker;
    struct admission admission;
    const struct gateway *gateway; /* NULL for a lane without one */
    bool git_follows;              /* git will run in a managed sandbox once the CLI has exited */
};

struct agent_result {
    const struct agent_record *record;
    const struct tokens *usage; /* as reported, or NULL */
    const char *answer;         /* for stdout, or NULL */
};

/*
 * Starts the parser, and has the worker lock the workspace, write the lane's files and complete
 * `command`. Gives NULL with an error.
 */
struct agent_run *agent_open(struct supervisor *supervisor, const struct agent_spec *spec,
                             struct command *command, struct error *error);
/* The same again, for a prompt that tells of `failure`, if it has output, and of conflicts. */
int agent_reopen(struct agent_run *run, const struct gateway *gateway,
                 const struct failed_job *failure, struct command *command, struct error *error);
/* Waits for the parser, which starts while the rest of the run opens. A failure adds a finding. */
void agent_await_parser(struct agent_run *run);
/* Gives the job its prompt, and listens to its output. Only with `stream` does stdout pass on. */
int agent_attach(struct agent_run *run, struct job_spec *job, bool stream, struct error *error);

/*
 * Call this after network_finish.
 * It judges the stream, the identity, the usage and the exit. The usage and the answer are this
 * round's, and the record is the whole run's.
 */
struct agent_result agent_finish(struct agent_run *run, const struct job_result *job,
                                 bool hosts_were_blocked);
void agent_run_release(struct agent_run **run);
