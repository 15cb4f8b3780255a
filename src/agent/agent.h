/* An agent's part of a run: its lane's launch, its event stream and the verdict on it. */
#pragma once

#include "agent/agent_plan.h"
#include "job/job.h"
#include "network/gateway.h"
#include "worker/worker.h"

/* How a CLI was admitted. */
struct admission {
    const char *level;   /* "scripted" or "live"; NULL while it is on trial */
    const char *version; /* NULL if unknown */
};

struct agent_spec {
    const struct plan *plan;
    const struct agent_plan *agent;
    struct worker *worker;
    struct admission admission;
    const struct gateway *gateway; /* NULL for a lane without one */
    bool git_follows;              /* in a managed sandbox, once the CLI has exited */
};

struct agent_result {
    const struct agent_record *record;
    const struct tokens *usage; /* as reported, or NULL */
    const char *answer;         /* for stdout, or NULL */
};

/* Takes the workspace's lock, writes the lane's files, and completes `command`. NULL with an error.
 */
struct agent_run *agent_open(struct supervisor *supervisor, const struct agent_spec *spec,
                             struct command *command, struct error *error);
/* The parser starts while the rest of the run is opened. Its failure is a finding. */
void agent_await_parser(struct agent_run *run);
/* Gives the job its prompt, and listens to its output. Only with `stream` does stdout pass on. */
int agent_attach(struct agent_run *run, struct job_spec *job, bool stream, struct error *error);

/* After network_finish. Judges the stream, the identity, the usage and the CLI's exit. */
struct agent_result agent_finish(struct agent_run *run, const struct job_result *job,
                                 bool hosts_were_blocked);
void agent_run_release(struct agent_run **run);
