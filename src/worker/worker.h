/*
 * The supervisor's side of the worker: a confined process that reads and writes every file which a
 * run could have written. It is a fork of the supervisor, so it has the contract and the plan so
 * far, and it alone loads the code for git, for changes and for finding an agent's files.
 */
#pragma once

#include "job/relay.h"
#include "worker/protocol.h"
#include "worker/rights.h"

struct worker {
    struct plan *plan;
    struct worker_rights rights;
    struct supervisor *supervisor; /* serves its upcalls; NULL before and after the run's jobs */
    struct sink log;               /* observes UPCALL_LOG */
    pid_t pid;
    int fd;
    struct error failure; /* once it is set, the worker is gone and every call gives it */
};

/* The module's one function. It returns only if the launcher is of another `version`. */
#define WORKER_MAIN "tallybox_worker_main"
typedef void worker_main(const char *version, const struct worker *worker, void *work);

/* `plan` and `rights` are set. The worker gets its copy of `work`. */
int worker_start(struct worker *worker, void *work, struct error *error);
/* Serves upcalls until a reply comes, and leaves that to be carried into `arena`. */
int worker_await(struct worker *worker, struct arena *arena, struct message *reply,
                 struct error *error);
/* After the reply has been carried: gives the worker up unless the reply was whole. */
int worker_check_reply(struct worker *worker, const struct message *reply, struct error *error);

/* A failure of the worker itself is in the reply's `error` too. */
struct work_reply worker_call(struct worker *worker, struct arena *arena,
                              struct work_request request);
/* Lets it exit while the supervisor goes on. */
void worker_dismiss(struct worker *worker);
/* Kills it if it still runs, and reaps it. */
void worker_end(struct worker *worker);
