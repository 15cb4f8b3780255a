/*
 * The supervisor's side of a wrapped CLI's client: the program that started the run, and that
 * speaks the CLI's protocol on stdin and stdout.
 */
#pragma once

#include "agent/agent_plan.h"
#include "agent/protocol.h"
#include "job/supervisor.h"

/* In `conversations`: for each session, a file with the id of its latest run. */
#define SESSION_RUNS_NAME "runs"
#define LATEST_SESSION_NAME ".latest"
/* In a run's directory, once its client has no more to say. A run that resumes it then waits. */
#define CLOSING_NAME "closing"

struct client {
    struct supervisor *supervisor; /* NULL unless the CLI is wrapped */
    const struct plan *plan;
    const char *conversations;
    struct watch input;
    struct watch output;
    const char *session_id;
    bool has_result; /* no turn has begun since the last result */
    bool is_served;  /* the CLI has not exited */
};

/* From now on a client that leaves cancels the run, unless it has its last result. */
void client_follow(struct client *client, struct supervisor *supervisor, const struct plan *plan,
                   const char *conversations);
/* Call this before the client gets the events that led to `status`. */
void client_note(struct client *client, const struct parser_status *status);
/* Once the CLI has exited. */
void client_close(struct client *client);
