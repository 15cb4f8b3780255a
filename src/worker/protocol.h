/*
 * What the supervisor and its worker say to each other. The supervisor sends a request, and the
 * worker sends any number of upcalls and then its reply. The reply to the first request, which is
 * the fork itself, is the plan: see run/planning.h.
 */
#pragma once

#include "contract/contract.h"
#include "job/internal.h"

/* In the order in which a run makes them. */
enum work {
    WORK_OPEN_AGENT,   /* takes its locks, writes its files, and completes its command */
    WORK_OPEN_FILES,   /* makes the staged copy and the private git directories */
    WORK_BEGIN_SETUP,  /* gives the view for a set-up, unless another run has done it by then */
    WORK_END_SETUP,    /* keeps what it wrote as the layer, if it passed */
    WORK_REOPEN_FILES, /* puts the run's files back, after a set-up or a check has used the view */
    WORK_KEEP_CONVERSATION, /* sends the CLI's logs, and saves them in the agent's state */
    WORK_INSPECT,           /* saves git's work and the patch, and judges the changes */
    WORK_VIEW_FOR_CHECK,
    WORK_CHECK_PROTECTED,  /* after a check that Landlock alone confined */
    WORK_HOLD_CHECK_FILES, /* after a check that failed with its own files as they were */
    WORK_PREPARE_LANDING,
    WORK_CLOSE, /* gives the records for the receipt */
    WORK_SWAP,
    WORK_END_LANDING,
};

/* In the order in which they are checked. */
enum check_kind {
    CHECK_COMMIT,   /* the run's last commit */
    CHECK_TREE,     /* the host's files as the run left them, or as its landing would leave them */
    CHECK_PRISTINE, /* the same, with the check's own files as they were before the run */
    CHECK_KINDS,
};

/* In a run's directory: the start of the names of the check's output, and CHECK_PRISTINE's. */
#define CHECK_LOG_NAME "accept"
#define PRISTINE_NAME "pristine"

struct command {
    struct strings argv;
    struct strings env;
};

/* A check or a set-up that failed on the run's changes. */
struct failed_job {
    const char *output; /* its end, masked; NULL if nothing failed */
    int status;
    bool is_setup;
};

/* Each kind of work uses some of the members of these two, and the rest are zero. */
struct work_request {
    enum work work;
    struct strings env;      /* of the command, so far */
    const char *gateway_url; /* NULL for a lane without a gateway */
    const char *agent_key;   /* the one that goes into the sandbox */
    const char *events_path; /* a file whose changes are not the run's */
    const char *session_id;
    struct failed_job failure;
    enum check_kind check;
    bool passed;   /* the set-up */
    bool may_wait; /* for another run's set-up */
    bool may_recheck;
    bool keeps_landing;
};

/* The worker's part of the receipt's `setup`. */
struct layer_facts {
    const char *digest; /* or NULL */
    bool cached;
    struct strings changed_inputs;
};

struct work_reply {
    struct error error; /* REASON_NONE if the work was done */
    struct command command;
    const char *prompt;
    struct mounts mounts; /* these two are the view for the next job */
    const struct staged_view *staged;
    bool has_conflicts;       /* between the run's earlier files and the host's edits */
    bool needs_setup;         /* that view lacks its layer */
    bool is_busy;             /* another run is building that layer */
    bool is_patched;          /* the set-up will see the run's changes */
    bool commit_is_all;       /* the run left nothing uncommitted */
    bool check_files_altered; /* its patch changes the check's own files */
    const char *review;       /* the message that asks for a review, if one is needed */
    bool host_changed;        /* since the check, so that no landing was prepared */
    bool landing_prepared;
    bool landed;
    cJSON *records; /* an object with the receipt's `changes`, `git`, `stage` and `change` */
    struct layer_facts layer;
};

void carry_work_request(struct message *message, struct work_request *request);
void carry_work_reply(struct message *message, struct work_reply *reply);

enum upcall_kind {
    UPCALL_REPLY, /* the rest of the message is the reply */
    UPCALL_NOTICE,
    UPCALL_PROGRESS,
    UPCALL_FINDING,
    UPCALL_REPORT, /* a finding that the user must hear of */
    UPCALL_LOG,

    /* The worker waits for an answer to these. */
    UPCALL_CHECK_TIME,
    UPCALL_JOB,
    UPCALL_TRY_OVERLAY,
    UPCALL_RECOVER,
    UPCALL_MOVE_SUBMODULE,
    UPCALL_OPEN, /* its answer is a packet: see carry_opened */
    UPCALL_WITHDRAW_RECEIPT,
};

struct upcall {
    enum upcall_kind kind;
    const char *text;
    const char *root; /* of the submodule whose git directory is `text` */
    struct error finding;
    const char *bytes;
    size_t size;
    struct internal_job job;
    const struct staged_view *view;
};

struct upcall_answer {
    struct error error;
    int status;         /* of a job, or an errno */
    const char *output; /* a job's stderr */
};

void carry_upcall(struct message *message, struct upcall *upcall);
void carry_upcall_answer(struct message *message, struct upcall_answer *answer);

struct opened {
    int fd;    /* or -1 */
    int cause; /* the errno, for -1 */
};

describer carry_opened;
