/* A contract's agent. */
#pragma once

#include "contract/document.h"

/* A value that a document holds, or else names the file of. Both are NULL if it is left out. */
struct inline_or_file {
    const cJSON *value;
    const char *path;
};

/* It has a command, a socket or a service. */
struct mcp_server {
    const char *name;
    struct strings command;
    struct named_texts env;
    const char *socket;
    const char *service; /* a name in the boundary's `services` */
};

struct mcp_servers LIST(struct mcp_server);

enum {
    ATTACHED_BYTES_MAX = 64 * 1024 * 1024 /* of all attachments together */
};

enum delegation {
    DELEGATION_DENY,
    DELEGATION_ALLOW,
};

enum on_mismatch {
    MISMATCH_REJECT,
    MISMATCH_RECORD,
};

struct agent {
    const char *lane;
    const char *model;
    const char *effort;
    const char *prompt;
    const char *prompt_file;
    const struct strings *instructions; /* NULL stands for the lane's usual files */
    const char *executable;
    const char *version;
    struct inline_or_file output_schema;
    uint64_t max_turns; /* 0 if there is no limit */
    const char *state;
    const char *resume;
    const char *continues; /* an earlier run's whole id */
    enum on_mismatch on_usage_mismatch;
    struct mcp_servers mcp;
    struct strings skills;
    enum delegation delegation;
    bool interactive;
    bool wrapped;             /* the caller speaks the CLI's protocol on stdin and stdout */
    struct strings arguments; /* these three are only for a wrapped CLI */
    struct strings attachments;
    const char *wrapper;
};

/* Whether tallybox gives it one task. Otherwise a person or a program converses with it. */
static inline bool agent_takes_task(const struct agent *agent)
{
    return !agent->interactive && !agent->wrapped;
}
