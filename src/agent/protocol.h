/*
 * The messages of tallybox-parse and tallybox-mcp. tallybox-parse has a socket as its stdin. It
 * reads one `struct parser_setup`, then requests, and answers each: PARSE_SUMMARY with a
 * `struct summary`, and the others with a `struct parser_status`.
 */
#pragma once

#include "base/activity.h"
#include "base/message.h"
#include "receipt/receipt.h"

enum {
    COMMANDS_MAX = 10000,
    ACTIVITIES_MAX = 1000, /* in one reply */
    /* An answer of 4 MiB that is all digits and commas takes 32 MiB as a JSON value. */
    PARSER_MESSAGE_BYTES_MAX = 64 * 1024 * 1024,
};

/* What the contract and the lane lead the parser to expect. Each text may be NULL. */
struct parser_setup {
    const char *reader;
    const char *lane;
    const char *model;
    const char *effort;
    const char *version;
    const char *resume;
    const char *schema;
    const char *rules;
    struct strings delegating_tools;
    bool wrapped;
};

enum parser_request {
    /* Bytes of the CLI's stdout, or of a log of its conversation. An empty request ends each. */
    PARSE_EVENTS,
    PARSE_EARLIER_LOG,
    PARSE_SAVED_LOG,
    PARSE_SUMMARY,
};

struct parser_status {
    bool ended;     /* a result has come, and no turn has begun since */
    bool abandoned; /* nothing that the CLI could still do would help */
    const char *session_id;
    struct activities activities; /* since the last reply */
};

/* What the CLI said about its run. None of it was observed. */
struct summary {
    struct error failure;
    struct error delegation;
    struct error identity;
    struct error missing; /* why there is no result */
    struct error misfit;  /* why the result does not fit the schema */
    const struct tokens *usage;
    struct command_records commands;
    bool commands_truncated;
    const char *result;
    const char *result_json;
};

void carry_parser_setup(struct message *message, struct parser_setup *setup);
void carry_parser_request(struct message *message, enum parser_request *kind, const char **bytes,
                          size_t *size);
void carry_parser_status(struct message *message, struct parser_status *status);
/* `value` travels in place of `result_json`, and may be NULL. */
void carry_summary(struct message *message, struct summary *summary, cJSON **value);

/* tallybox-mcp writes these to a FIFO of this name, which lies beside its settings. */
#define MCP_REPORTS_NAME "reports"

enum mcp_report_kind {
    MCP_STARTED,
    MCP_CALL,   /* `text` is the tool */
    MCP_FAILED, /* `text` is the cause */
};

struct mcp_report {
    uint32_t index; /* of the server, in the contract */
    enum mcp_report_kind kind;
    char text[504];
};

describer carry_mcp_report;

#define DELEGATION_FORMAT                                                                          \
    "the agent tried to hand work to another agent (%.200s); give each agent a run of its own"

/* Up to 200 letters and digits, with `punctuation` anywhere but first. */
bool name_is_plain(const char *text, const char *punctuation);
/* Whether it is safe as a file name and as an argument. */
bool session_id_valid(const char *id);
/* Whether `names` has the tool. A namespace before a dot in `tool` is ignored. */
bool tool_among(const char *tool, const char *const *names);
