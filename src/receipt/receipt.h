/* A receipt's predicate as typed values. A NULL pointer is written as null: not observed. */
#pragma once

#include "base/tokens.h"
#include "contract/contract.h"
#include "receipt/envelope.h"

#include <time.h>

#define RECEIPT_PREDICATE_TYPE "urn:tallybox:receipt:v1"
#define RECEIPT_SUBJECT "contract"

struct exit_record {
    int code;   /* meaningless after a signal */
    int signal; /* 0 if the process exited */
};

struct launch_record {
    struct digest digest;
    struct strings argv;
    const char *cwd;
    struct strings env_names;
    const char *executable;
    struct digest executable_digest;
};

struct boundary_record {
    enum boundary_kind kind;
    uint64_t revision;
    const char *owner;
    struct grants grants;
    struct strings skipped;
    struct strings prepared;
};

struct enforcement_record {
    struct strings namespaces;
    int landlock_abi; /* 0, written as null, without Landlock */
    bool seccomp;
    struct strings gaps;
};

struct stream_record {
    uint64_t bytes;
    struct digest digest;
    bool truncated;
};

struct resources_record {
    uint64_t wall_ms;
    uint64_t user_ms;
    uint64_t system_ms;
    uint64_t max_rss_bytes;
};

struct destination_record {
    const char *destination;
    bool allowed;
    uint64_t connections;
    uint64_t bytes_out;
    uint64_t bytes_in;
};

struct network_record LIST(struct destination_record);

enum change_kind {
    CHANGE_ADDED,
    CHANGE_MODIFIED,
    CHANGE_DELETED,
};

struct change {
    const char *path; /* raw bytes: one that is not UTF-8 is also written as `path_hex` */
    enum change_kind kind;
    const char *sha256;
};

struct changes_record {
    uint64_t count;
    bool truncated;
    struct LIST(struct change) files;
};

struct git_record {
    const char *head;
    const char *bundle;
    struct strings adopt; /* shell commands that bring the bundle into the host's repository */
};

struct observed_usage {
    struct tokens tokens;
    uint64_t requests;
    struct strings models;
    bool complete;
};

struct usage_record {
    const struct observed_usage *observed;
    const struct tokens *reported;
};

struct command_record {
    const char *command;
    bool has_exit_code;
    int exit_code;
};

struct agent_record {
    const char *lane;
    const char *version;
    const char *model;
    const char *effort;
    const char *session_id;
    const char *qualification;
    const char *result;
    bool result_is_json; /* it fitted a schema, and is written as a JSON value */
    struct LIST(struct command_record) commands;
    bool commands_truncated;
    const struct stream_record *stream; /* the raw event stream */
};

struct acceptance_record {
    struct exit_record exit;
    struct stream_record out;
    struct stream_record err;
};

/* It borrows from the plan, and from its own arena. */
struct receipt {
    struct arena arena;
    struct digest contract_digest; /* the statement's subject */
    const char *run_id;
    const char *id;
    struct timespec started_at;
    struct timespec finished_at;
    struct error verdict; /* outcome, reason and message */
    const struct exit_record *exit;
    const struct launch_record *launch;
    const struct boundary_record *boundary;
    const struct enforcement_record *enforcement;
    struct delta required;
    const struct stream_record *out;
    const struct stream_record *err;
    const struct resources_record *resources;
    const struct network_record *network;
    const struct changes_record *changes;
    const struct git_record *git;
    const struct usage_record *usage;
    const struct agent_record *agent;
    const struct acceptance_record *acceptance;
};

cJSON *receipt_to_json(const struct receipt *receipt);
/* Appends the signed receipt, as it is stored. */
void receipt_seal(const struct receipt *receipt, const struct signing_key *key, struct buffer *out);
/* envelope_open for a receipt: it fills in all of `statement`, and refuses any other envelope. */
int receipt_open(const struct buffer *bytes, const struct public_key *key,
                 struct statement *statement, struct error *error);
/* Reads a receipt's bytes, from stdin for "-". */
int receipt_read(const char *path, struct buffer *bytes, struct error *error);
